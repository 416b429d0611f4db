//go:build !goexperiment.simd

package train

// Without SIMD, GoMLX trains 25 times slower and does not say so.
func init() { withoutSIMD = true }

func updateInLanes(moments, []float32, []float32, float32, float32) (done int) { return 0 }
