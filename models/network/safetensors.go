package network

import (
	"bufio"
	"encoding/binary"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"slices"

	"github.com/gomlx/compute/dtypes/float16"
)

// A safetensors file is the length of its header, the header as JSON, and the tensors' bytes.
type safetensor struct {
	Type    string `json:"dtype"`
	Shape   []int  `json:"shape"`
	Offsets [2]int `json:"data_offsets"`
}

var le = binary.LittleEndian

var floatTypes = map[string]struct {
	size   int
	decode func([]byte) float32
}{
	"F32":  {4, func(b []byte) float32 { return math.Float32frombits(le.Uint32(b)) }},
	"BF16": {2, func(b []byte) float32 { return math.Float32frombits(uint32(le.Uint16(b)) << 16) }},
	"F16":  {2, func(b []byte) float32 { return float16.Float16(le.Uint16(b)).Float32() }},
}

// ReadTensors returns the float tensors of a safetensors file, and skips the others.
func ReadTensors(path string) (Weights, error) {
	file, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	weights, err := parseSafetensors(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return weights, nil
}

func parseSafetensors(file []byte) (Weights, error) {
	if len(file) < 8 || le.Uint64(file) > uint64(len(file)-8) {
		return nil, errors.New("not a safetensors file, or cut short")
	}
	start := 8 + int(le.Uint64(file))
	var header map[string]safetensor
	if err := json.Unmarshal(file[8:start], &header); err != nil {
		return nil, fmt.Errorf("safetensors header: %w", err)
	}
	body, weights := file[start:], Weights{}
	unclaimed := len(body)
	for name, entry := range header {
		kind, isFloat := floatTypes[entry.Type]
		if !isFloat {
			continue
		}
		from, to := entry.Offsets[0], entry.Offsets[1]
		size := float64(kind.size) // a float cannot overflow into a plausible size
		for _, n := range entry.Shape {
			size *= float64(max(n, 0))
		}
		if unclaimed -= to - from; from < 0 || to < from || to > len(body) || size != float64(to-from) || unclaimed < 0 {
			return nil, fmt.Errorf("tensor %s does not fit the file, which may be cut short", name)
		}
		data := make([]float32, (to-from)/kind.size)
		for i := range data {
			data[i] = kind.decode(body[from+i*kind.size:])
		}
		weights[name] = Tensor{entry.Shape, data}
	}
	return weights, nil
}

// WriteTensors writes weights as a safetensors file.
func WriteTensors(file io.Writer, weights Weights) error {
	names := slices.Sorted(maps.Keys(weights))
	header := map[string]any{"__metadata__": map[string]string{"format": "pt"}}
	offset := 0
	for _, name := range names {
		end := offset + 4*len(weights[name].Data)
		header[name] = safetensor{"F32", weights[name].Shape, [2]int{offset, end}}
		offset = end
	}
	headerJSON, err := json.Marshal(header, json.Deterministic(true))
	if err != nil {
		return err
	}
	for len(headerJSON)%8 != 0 { // aligns the tensors for readers that map the file
		headerJSON = append(headerJSON, ' ')
	}

	out := bufio.NewWriter(file)
	parts := []any{uint64(len(headerJSON)), headerJSON}
	for _, name := range names {
		for some := range slices.Chunk(weights[name].Data, 1<<16) { // binary.Write copies what it is given
			parts = append(parts, some)
		}
	}
	for _, part := range parts {
		if err := binary.Write(out, le, part); err != nil {
			return err
		}
	}
	return out.Flush()
}
