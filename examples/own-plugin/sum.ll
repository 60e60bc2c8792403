target triple = "aarch64-linux-gnu"

define i32 @sum(i32 %x, i32 %y) {
  %sum = xor i32 %x, %y
  %both = and i32 %y, %x
  %carries = shl i32 %both, 1
  %d = add i32 %carries, %sum
  ret i32 %d
}
