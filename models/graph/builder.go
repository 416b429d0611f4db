package graph

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/gomlx/compute-onnx/support/protos"
	"github.com/gomlx/compute/dtypes/float16"
	"google.golang.org/protobuf/proto"
)

const microsoft = "com.microsoft"

// builder collects an ONNX graph. Values are known by name.
type builder struct {
	graph protos.GraphProto
}

type attribute = *protos.AttributeProto

func intAttribute(name string, value int) attribute {
	return &protos.AttributeProto{Name: name, Type: protos.AttributeProto_INT, I: int64(value)}
}

func floatAttribute(name string, value float64) attribute {
	return &protos.AttributeProto{Name: name, Type: protos.AttributeProto_FLOAT, F: float32(value)}
}

func textAttribute(name, value string) attribute {
	return &protos.AttributeProto{Name: name, Type: protos.AttributeProto_STRING, S: []byte(value)}
}

// node adds a standard operator and returns its output.
func (b *builder) node(op string, inputs ...string) string { return b.nodeWith("", op, inputs) }

func (b *builder) nodeWith(domain, op string, inputs []string, attributes ...attribute) string {
	name := fmt.Sprintf("%s_%d", op, len(b.graph.Node))
	b.graph.Node = append(b.graph.Node, &protos.NodeProto{
		Name: name, Domain: domain, OpType: op, Input: inputs, Output: []string{name}, Attribute: attributes,
	})
	return name
}

func (b *builder) cast(x string, to protos.TensorProto_DataType) string {
	return b.nodeWith("", "Cast", []string{x}, intAttribute("to", int(to)))
}

// constant adds a tensor. Without a shape it is a scalar.
func constant[T float32 | float16.Float16 | int8 | uint8 | int32 | int64](b *builder, data []T, shape ...int) string {
	tensor := &protos.TensorProto{Name: fmt.Sprintf("constant_%d", len(b.graph.Initializer))}
	switch any(data).(type) {
	case []float32:
		tensor.DataType = int32(protos.TensorProto_FLOAT)
	case []float16.Float16:
		tensor.DataType = int32(protos.TensorProto_FLOAT16)
	case []int32:
		tensor.DataType = int32(protos.TensorProto_INT32)
	case []int8:
		tensor.DataType = int32(protos.TensorProto_INT8)
	case []uint8:
		tensor.DataType = int32(protos.TensorProto_UINT8)
	case []int64:
		tensor.DataType = int32(protos.TensorProto_INT64)
	}
	for _, n := range shape {
		tensor.Dims = append(tensor.Dims, int64(n))
	}
	tensor.RawData, _ = binary.Append(nil, binary.LittleEndian, data) // fails only for types that T excludes
	b.graph.Initializer = append(b.graph.Initializer, tensor)
	return tensor.Name
}

func vector[T float32 | int64](b *builder, data ...T) string { return constant(b, data, len(data)) }

// finish names the graph's input and output, and serializes it.
func (b *builder) finish(logits string) ([]byte, error) {
	b.cast(logits, protos.TensorProto_FLOAT)
	b.graph.Node[len(b.graph.Node)-1].Output = []string{output}
	b.graph.Name = "kwanza"
	b.graph.Input = []*protos.ValueInfoProto{valueInfo(input, protos.TensorProto_INT32, "batch", "tokens")}
	b.graph.Output = []*protos.ValueInfoProto{valueInfo(output, protos.TensorProto_FLOAT, "batch", "rows", "columns")}
	if proto.Size(&b.graph) > math.MaxInt32-1024 {
		return nil, errors.New("in this form the encoder is larger than the 2 GB that an ONNX file can hold")
	}
	return proto.MarshalOptions{Deterministic: true}.Marshal(&protos.ModelProto{
		IrVersion: 10, ProducerName: "kwanza", Graph: &b.graph,
		OpsetImport: []*protos.OperatorSetIdProto{{Version: 21}, {Domain: microsoft, Version: 1}},
	})
}

// valueInfo takes each axis as its name or its size.
func valueInfo(name string, element protos.TensorProto_DataType, axes ...any) *protos.ValueInfoProto {
	shape := &protos.TensorShapeProto{}
	for _, axis := range axes {
		dimension := &protos.TensorShapeProto_Dimension{}
		switch axis := axis.(type) {
		case string:
			dimension.Value = &protos.TensorShapeProto_Dimension_DimParam{DimParam: axis}
		case int:
			dimension.Value = &protos.TensorShapeProto_Dimension_DimValue{DimValue: int64(axis)}
		}
		shape.Dim = append(shape.Dim, dimension)
	}
	return &protos.ValueInfoProto{Name: name, Type: &protos.TypeProto{Value: &protos.TypeProto_TensorType{
		TensorType: &protos.TypeProto_Tensor{ElemType: int32(element), Shape: shape},
	}}}
}
