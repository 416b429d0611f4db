package network

// Shapes lists some tensors of a network by name.
type Shapes map[string][]int

// add lists a layer's weight and, if it has one, its bias.
func (s Shapes) add(name string, biased bool, shape ...int) {
	if s[name+".weight"] = shape; biased {
		s[name+".bias"] = shape[:1]
	}
}

func (s Shapes) allIn(weights Weights) bool {
	for name := range s {
		if _, found := weights[name]; !found {
			return false
		}
	}
	return true
}

func (c Config) encoderShapes() Shapes {
	shapes, biased, inner := Shapes{}, !c.IsT5(), c.Heads*c.HeadSize()
	shapes.add(WordEmbeddings, false, c.Vocabulary, c.Width)
	norms := []string{"attention.output", "output"}
	if c.IsT5() {
		norms = []string{"attention", "intermediate"}
		shapes.add(DistanceEmbeddings, false, c.Buckets, c.Heads)
		shapes.add(lastNorm, false, c.Width)
	} else {
		shapes.add(PositionEmbeddings, false, c.Positions, c.Width)
		shapes.add(SegmentEmbeddings, false, c.Segments, c.Width)
		shapes.add(embeddingsNorm, true, c.Width)
	}
	for i := range c.Layers {
		name := LayerName(i)
		for _, part := range []string{"query", "key", "value"} {
			shapes.add(name+"attention.self."+part, biased, inner, c.Width)
		}
		shapes.add(name+"attention.output.dense", biased, c.Width, inner)
		shapes.add(name+"intermediate.dense", biased, c.Intermediate, c.Width)
		shapes.add(name+"output.dense", biased, c.Width, c.Intermediate)
		if c.IsT5() {
			shapes.add(name+"gate.dense", false, c.Intermediate, c.Width)
		}
		for _, norm := range norms {
			shapes.add(name+norm+".LayerNorm", biased, c.Width)
		}
	}
	return shapes
}

// ClassifierShapes lists the tensors of the head that names a text's class.
func (c Config) ClassifierShapes() Shapes {
	shapes := Shapes{}
	shapes.add(Pooler, true, c.Width, c.Width)
	shapes.add(Classifier, true, len(c.Classes), c.Width)
	return shapes
}

// FeaturerShapes lists the tensors of the head that gives each token its features.
func (c Config) FeaturerShapes() Shapes {
	shapes := Shapes{}
	shapes.add(Featurer, true, c.Features, c.Width)
	return shapes
}

// GuesserShapes lists the tensors of the head that guesses masked tokens.
func (c Config) GuesserShapes() Shapes {
	shapes := Shapes{Guesser + ".bias": {c.Vocabulary}}
	shapes.add(Guesser+".dense", true, c.Width, c.Width)
	shapes.add(Guesser+".LayerNorm", !c.IsT5(), c.Width)
	return shapes
}

// LayerWeights counts the weights that each token is multiplied by.
func (c Config) LayerWeights() int {
	wide := 2
	if c.IsT5() {
		wide = 3
	}
	return c.Layers * c.Width * (4*c.Heads*c.HeadSize() + wide*c.Intermediate)
}
