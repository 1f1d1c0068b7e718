package models

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"

	"github.com/nlpodyssey/safetensors"

	"github.com/harmonium/harmonium/graph"
)

const (
	formatVersion = "1"
	// MaxWeights is the most weights, visible × hidden, that a model may have.
	MaxWeights = 1 << 28
	// maxFileBytes leaves room for the biases and the header.
	maxFileBytes = 4*MaxWeights + 1<<28
)

// Write stores the model as safetensors. Equal models give equal bytes.
func (m *Model) Write(w io.Writer) error {
	if err := m.Validate(); err != nil {
		return fmt.Errorf("refusing to save the model: %w", err)
	}
	metadata := map[string]string{"format_version": formatVersion, "kind": string(m.Kind)}
	if m.Kind != RBM {
		metadata["beta"] = strconv.FormatFloat(m.Beta, 'g', -1, 64)
	}
	for key, value := range m.extras() {
		text, err := json.Marshal(value)
		if err != nil {
			return err
		}
		metadata[key] = string(text)
	}
	tensors := map[string]safetensors.TensorView{}
	for name, matrix := range m.Tensors() {
		shape := []uint64{uint64(matrix.Rows), uint64(matrix.Cols)}
		if name != StateW {
			shape = shape[1:]
		}
		raw, err := binary.Append(nil, binary.LittleEndian, matrix.Floats)
		if err == nil {
			tensors[name], err = safetensors.NewTensorView(safetensors.F32, shape, raw)
		}
		if err != nil {
			return err
		}
	}
	return safetensors.SerializeToWriter(tensors, metadata, w)
}

// Load reads a model file. Only W, a, b and the metadata format_version, kind and, for ordered
// models, beta must be there, so other programs can write one.
func Load(path string) (*Model, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > maxFileBytes {
		return nil, fmt.Errorf("%s is too large to be a model: the limit is %d weights", path, MaxWeights)
	}
	raw, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	m, err := decode(raw)
	if err != nil {
		return nil, fmt.Errorf("%s is not a usable model file: %w", path, err)
	}
	return m, nil
}

func decode(raw []byte) (*Model, error) {
	_, header, err := safetensors.ReadMetadata(raw)
	if err != nil {
		return nil, fmt.Errorf("it is not safetensors, or is cut short (%w): give a run folder or its model.safetensors", err)
	}
	file, err := safetensors.Deserialize(raw)
	if err != nil {
		return nil, err
	}
	metadata := header.Metadata()
	if v := metadata["format_version"]; v != formatVersion {
		return nil, fmt.Errorf("its format_version is %q, and this version of harmonium reads %q", v, formatVersion)
	}
	m := &Model{Kind: Kind(metadata["kind"])}
	if m.Kind == ORBM || m.Kind == IRBM {
		if m.Beta, err = strconv.ParseFloat(metadata["beta"], 64); err != nil {
			return nil, fmt.Errorf("its beta, %q, is not a number", metadata["beta"])
		}
	}
	for name, matrix := range m.Tensors() {
		if *matrix, err = decodeTensor(file, name); err != nil {
			return nil, err
		}
	}
	m.Schema.Columns = m.Visible()
	for key, value := range m.extras() {
		if text, ok := metadata[key]; ok {
			if err := json.Unmarshal([]byte(text), value); err != nil {
				return nil, fmt.Errorf("its metadata %s is damaged: %w", key, err)
			}
		}
	}
	return m, m.Validate()
}

func decodeTensor(file safetensors.SafeTensors, name string) (graph.Matrix, error) {
	view, ok := file.Tensor(name)
	shape := view.Shape()
	if name != StateW {
		shape = append([]uint64{1}, shape...)
	}
	if !ok || view.DType() != safetensors.F32 || len(shape) != 2 || view.DataLen() == 0 {
		return graph.Matrix{}, errors.New("it needs the F32 tensors W [visible, hidden], a [visible] and b [hidden]")
	}
	matrix := graph.NewMatrix(graph.Shape{Rows: int(shape[0]), Cols: int(shape[1])}, graph.Real)
	return matrix, binary.Read(bytes.NewReader(view.Data()), binary.LittleEndian, matrix.Floats)
}

// Tensors points to the parameters, by their names in programs and in files.
func (m *Model) Tensors() map[string]*graph.Matrix {
	return map[string]*graph.Matrix{StateW: &m.W, StateA: &m.A, StateB: &m.B}
}

// extras are the optional parts, which the metadata holds as JSON.
func (m *Model) extras() map[string]any {
	return map[string]any{"schema": &m.Schema, "column_means": &m.Means}
}
