package network

// Tensor is a row-major array.
type Tensor struct {
	Shape []int
	Data  []float32
}

// Row returns row i of a matrix, or element i of a vector, without copying it.
func (t Tensor) Row(i int) []float32 {
	width := len(t.Data) / t.Shape[0]
	return t.Data[i*width : (i+1)*width]
}

// Rows returns a new tensor made of the given rows.
func (t Tensor) Rows(rows []int32) Tensor {
	data := make([]float32, 0, len(rows)*len(t.Row(0)))
	for _, row := range rows {
		data = append(data, t.Row(int(row))...)
	}
	return Tensor{append([]int{len(rows)}, t.Shape[1:]...), data}
}

// Transposed returns a new matrix whose rows are this one's columns.
func (t Tensor) Transposed() Tensor {
	rows, columns := t.Shape[0], t.Shape[1]
	data := make([]float32, len(t.Data))
	for row := range rows {
		for column, value := range t.Row(row) {
			data[column*rows+row] = value
		}
	}
	return Tensor{[]int{columns, rows}, data}
}

// Weights holds each layer's "<name>.weight" and "<name>.bias", under BERT's
// names. A dense layer's weight is shaped [outputs, inputs].
type Weights map[string]Tensor

// Bias returns a dense layer's bias: zeros, in a layout that has none.
func (w Weights) Bias(name string) []float32 {
	if bias, has := w[name+".bias"]; has {
		return bias.Data
	}
	return make([]float32, w[name+".weight"].Shape[0])
}
