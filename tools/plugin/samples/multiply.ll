target triple = "aarch64-linux-gnu"

define i32 @multiply(i32 %x) {
  %same = add i32 %x, 0
  %product = mul i32 %same, 8
  ret i32 %product
}
