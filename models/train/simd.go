//go:build goexperiment.simd

package train

import "simd"

// updateInLanes does what update does, for as many weights as fill whole vectors. That spares a tenth of a step.
func updateInLanes(m moments, weights, gradients []float32, clip, rate float32) (done int) {
	clips, rates, decays := simd.BroadcastFloat32s(clip), simd.BroadcastFloat32s(rate), simd.BroadcastFloat32s(m.decay)
	nudges, epsilons := simd.BroadcastFloat32s(nudge), simd.BroadcastFloat32s(epsilon)
	new1, new2 := simd.BroadcastFloat32s(1-beta1), simd.BroadcastFloat32s(1-beta2)
	for lanes := clips.Len(); done+lanes <= len(weights); done += lanes {
		weight, gradient := simd.LoadFloat32s(weights[done:]), simd.LoadFloat32s(gradients[done:]).MulAdd(clips, nudges)
		mean, square := simd.LoadFloat32s(m.mean[done:]), simd.LoadFloat32s(m.square[done:])
		mean, square = gradient.Sub(mean).MulAdd(new1, mean), gradient.Mul(gradient).Sub(square).MulAdd(new2, square)
		mean.Store(m.mean[done:])
		square.Store(m.square[done:])
		weight.Sub(weight.MulAdd(decays, mean.Div(square.Sqrt().Add(epsilons))).Mul(rates)).Store(weights[done:])
	}
	return done
}
