package models

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"

	"github.com/nlpodyssey/safetensors"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
)

const (
	formatVersion = "1"
	// MaxWeights is the most weights, visible × hidden, that a model may have in all its layers.
	MaxWeights = 1 << 28
	// maxFileBytes leaves room for a classifier, the biases and the header.
	maxFileBytes int64 = 8*MaxWeights + 1<<28
)

// classifierPrefix comes before the names of a classifier's tensors and metadata.
const classifierPrefix = "classifier."

// Write stores the model as safetensors. Equal models give equal bytes.
func (m *Model) Write(w io.Writer) error { return Alone(m).Write(w) }

// Write stores the stack as safetensors. That of one model is the file of that model.
func (s *Stack) Write(w io.Writer) error {
	if err := s.Validate(); err != nil {
		return fmt.Errorf("refusing to save the model: %w", err)
	}
	e := encoder{map[string]safetensors.TensorView{}, map[string]string{"format_version": formatVersion}}
	var err error
	if s.Kind() == DBN {
		e.metadata["kind"], err = string(DBN), e.stack("", s)
	} else {
		err = e.model("", s.Bottom())
	}
	if c := s.Classifier; c != nil {
		err = errors.Join(err, e.stack(classifierPrefix, c.Stack), e.json("classes", c.Classes))
	}
	if err != nil {
		return err
	}
	return safetensors.SerializeToWriter(e.tensors, e.metadata, w)
}

type encoder struct {
	tensors  map[string]safetensors.TensorView
	metadata map[string]string
}

func layerPrefix(prefix string, i int) string { return fmt.Sprintf("%slayer%d.", prefix, i+1) }

func (e encoder) stack(prefix string, s *Stack) error {
	err := e.json(prefix+"layers", len(s.Layers))
	for i, m := range s.Layers {
		err = errors.Join(err, e.model(layerPrefix(prefix, i), m))
	}
	return err
}

func (e encoder) json(key string, value any) error {
	text, err := json.Marshal(value)
	e.metadata[key] = string(text)
	return err
}

func (e encoder) model(prefix string, m *Model) error {
	if e.metadata[prefix+"kind"] = string(m.Kind); m.Kind != RBM {
		e.metadata[prefix+"beta"] = strconv.FormatFloat(m.Beta, 'g', -1, 64)
	}
	for key, value := range m.extras() {
		if err := e.json(prefix+key, value); err != nil {
			return err
		}
	}
	for name, matrix := range m.Tensors() {
		shape := []uint64{uint64(matrix.Rows), uint64(matrix.Cols)}
		if name != StateW {
			shape = shape[1:]
		}
		raw, err := binary.Append(nil, binary.LittleEndian, matrix.Floats)
		if err == nil {
			e.tensors[prefix+name], err = safetensors.NewTensorView(safetensors.F32, shape, raw)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Load reads the file of one model. Only W, a, b and the metadata format_version, kind and, for ordered
// models, beta must be there, so other programs can write one.
func Load(path string) (*Model, error) {
	s, err := LoadStack(path)
	if err != nil {
		return nil, err
	}
	if s.Kind() == DBN {
		return nil, fmt.Errorf("%s holds a DBN: read it with LoadStack", path)
	}
	return s.Bottom(), nil
}

// LoadStack reads any model file.
func LoadStack(path string) (*Stack, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > maxFileBytes {
		return nil, fmt.Errorf("%s is too large to be a model: the limit is %d weights", path, MaxWeights)
	}
	raw, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	s := &Stack{}
	if err := s.UnmarshalBinary(raw); err != nil {
		return nil, fmt.Errorf("%s is not a usable model file: %w", path, err)
	}
	return s, nil
}

// MarshalBinary returns what [Stack.Write] writes.
func (s *Stack) MarshalBinary() ([]byte, error) {
	var out bytes.Buffer
	err := s.Write(&out)
	return out.Bytes(), err
}

// UnmarshalBinary reads the bytes of a model file.
func (s *Stack) UnmarshalBinary(raw []byte) error {
	read, err := decode(raw)
	if err != nil {
		return err
	}
	*s = *read
	return s.Validate()
}

type decoder struct {
	file     safetensors.SafeTensors
	metadata map[string]string
}

func decode(raw []byte) (*Stack, error) {
	_, header, err := safetensors.ReadMetadata(raw)
	if err != nil {
		return nil, fmt.Errorf("it is not safetensors, or is cut short (%w): give a run folder or its model.safetensors", err)
	}
	d := decoder{metadata: header.Metadata()}
	if d.file, err = safetensors.Deserialize(raw); err != nil {
		return nil, err
	}
	if v := d.metadata["format_version"]; v != formatVersion {
		return nil, fmt.Errorf("its format_version is %q, and this version of harmonium reads %q", v, formatVersion)
	}
	if Kind(d.metadata["kind"]) != DBN {
		m, err := d.model("")
		return Alone(m), err
	}
	s, err := d.stack("")
	if _, classifies := d.metadata["classes"]; err != nil || !classifies {
		return s, err
	}
	s.Classifier = &Classifier{}
	s.Classifier.Stack, err = d.stack(classifierPrefix)
	return s, errors.Join(err, d.json("classes", &s.Classifier.Classes))
}

func (d decoder) stack(prefix string) (*Stack, error) {
	n, err := strconv.Atoi(d.metadata[prefix+"layers"])
	if err != nil || n < 1 || n > MaxLayers+1 {
		return nil, fmt.Errorf("its metadata %slayers is not a number from 1 to %d", prefix, MaxLayers)
	}
	s := &Stack{Layers: make([]*Model, n)}
	for i := range n {
		if s.Layers[i], err = d.model(layerPrefix(prefix, i)); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// json reads metadata, if it is there.
func (d decoder) json(key string, into any) error {
	if text, ok := d.metadata[key]; ok {
		if err := json.Unmarshal([]byte(text), into); err != nil {
			return fmt.Errorf("its metadata %s is damaged: %w", key, err)
		}
	}
	return nil
}

func (d decoder) model(prefix string) (m *Model, err error) {
	m = &Model{Kind: Kind(d.metadata[prefix+"kind"])}
	if beta := d.metadata[prefix+"beta"]; m.Kind == ORBM || m.Kind == IRBM {
		if m.Beta, err = strconv.ParseFloat(beta, 64); err != nil {
			return nil, fmt.Errorf("its beta, %q, is not a number", beta)
		}
	}
	for key, value := range m.extras() {
		if err := d.json(prefix+key, value); err != nil {
			return nil, err
		}
	}
	for name, matrix := range m.Tensors() {
		if *matrix, err = d.tensor(prefix, name); err != nil {
			return nil, err
		}
	}
	m.Schema.Columns = cmp.Or(m.Schema.Columns, m.Visible())
	return m, nil
}

func (d decoder) tensor(prefix, name string) (graph.Matrix, error) {
	view, ok := d.file.Tensor(prefix + name)
	shape := view.Shape()
	if name != StateW {
		shape = append([]uint64{1}, shape...)
	}
	if !ok || view.DType() != safetensors.F32 || len(shape) != 2 || view.DataLen() == 0 {
		return graph.Matrix{}, fmt.Errorf("it needs the F32 tensors %sW [visible, hidden], %[1]sa [visible] and %[1]sb [hidden], and with real columns %[1]slog_variance [visible]", prefix)
	}
	matrix := graph.NewMatrix(graph.Shape{Rows: int(shape[0]), Cols: int(shape[1])}, graph.Real)
	return matrix, binary.Read(bytes.NewReader(view.Data()), binary.LittleEndian, matrix.Floats)
}

// Tensors points to the parameters, by their names in programs and in files.
func (m *Model) Tensors() map[string]*graph.Matrix {
	tensors := map[string]*graph.Matrix{StateW: &m.W, StateA: &m.A, StateB: &m.B}
	if m.Schema.Has(data.Real) {
		tensors[StateLogVariance] = &m.LogVariance
	}
	return tensors
}

// extras are the optional parts, which the metadata holds as JSON.
func (m *Model) extras() map[string]any {
	return map[string]any{"schema": &m.Schema, "column_means": &m.Means}
}
