define float @halve(float %x) {
  %half = fmul float %x, 0.5
  ret float %half
}
