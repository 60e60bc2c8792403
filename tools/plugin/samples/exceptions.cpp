// Landing pads, with values that live across them. It must print what
// SelectionDAG's build prints.

extern "C" int printf(const char *, ...);

struct Guard {
  unsigned Number;
  ~Guard() { printf("leaving %u\n", Number / 3); }
};

struct Failure {
  long Code;
};

__attribute__((noinline)) long risky(int X) {
  Guard Here{unsigned(X) * 8};
  if (X % 3 == 0)
    throw Failure{X * 16L};
  if (X % 5 == 0)
    throw X / 5;
  return X % 7;
}

int main(int Count, char **) {
  long Sum = 0;
  for (int X = Count; X < Count + 15; ++X) {
    short Narrow = X * 1000;
    try {
      Sum += risky(X);
    } catch (const Failure &Caught) {
      Sum += Caught.Code + Narrow;
    } catch (int Caught) {
      Sum -= Caught * 4;
    }
  }
  printf("%ld\n", Sum);
}
