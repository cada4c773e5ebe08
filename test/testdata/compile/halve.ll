declare float @__ocml_ldexp_f32(float, i32)

define float @halve(float %x) {
  %half = call float @__ocml_ldexp_f32(float %x, i32 -1)
  ret float %half
}
