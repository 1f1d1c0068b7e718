// Package data reads tables of binary, categorical and real columns, splits them, and writes them out again.
//
// [Load] takes delimited text, libsvm, FASTA, IDX, NumPy and MATLAB files, gzipped or not, and a few named sets.
// It returns a [Schema] that says how the file became a table; given back to Load, it reads later data the same way.
package data

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"strings"
)

// Source says where data is and how to read it.
type Source struct {
	// Data is a path, "-" for Stdin, or one of [Names].
	Data string
	// Valid is "" for the source's own split or else a seeded tenth of the rows, "none" to train on
	// the validation rows too, a fraction such as "0.2", or a path.
	Valid string
	// Test is "" for the source's own split, if any, or a path.
	Test string
	// Whole stops validation rows being taken out of Train: a file without splits lands there whole.
	Whole bool
	// Binarize is the value above which a number is 1, in the columns that Types does not name.
	Binarize *float64
	// Types holds COLUMN=TYPE, by name or 1-based position, and at most one bare TYPE for all other columns.
	// Types that are not given are inferred. A bare [Probability] is for values from 0 to FullScale, or to 1.
	Types     []string
	FullScale float64
	// ID is a column of ids, by name or 1-based position.
	ID string
	// Label is a column of classes by name or 1-based position, a file of them for all rows of Data in turn,
	// "label" for those that a named set brings, or "none".
	Label string
	// Ignore lists columns to leave out, by name or 1-based position.
	Ignore []string
	// Schema is a model's schema. Its threshold, scale and left-out columns apply unless given above. Columns are
	// matched by name if both sides have names, and must otherwise be equal in number.
	Schema *Schema
	// NoChecksum leaves Set.SHA256 empty, which saves time.
	NoChecksum bool
	// Seed chooses the validation rows.
	Seed  uint64
	Stdin io.Reader
}

// Set is loaded data.
type Set struct {
	Schema             Schema
	Train, Valid, Test *Table // nil when absent
	// Classify says that Source.Label asked for labels, or that a named set has them by default.
	Classify bool
	SHA256   string   // in hex, of the uncompressed files one after another
	Notes    []string // what was understood or left out, a short line each
}

func (s *Set) splits() [3]**Table { return [3]**Table{&s.Train, &s.Valid, &s.Test} }

// Load reads a source and splits it. Valid and Test files are read under the schema of Train.
func Load(ctx context.Context, src Source) (*Set, error) {
	return load(ctx, src, catalogue())
}

func load(ctx context.Context, src Source, sets map[string]namedSet) (*Set, error) {
	u, err := src.rules()
	if err != nil {
		return nil, err
	}
	fraction, validPath, err := parseValid(src.Valid)
	if err != nil {
		return nil, err
	}
	digest := sha256.New()
	l := loader{ctx: ctx, stdin: src.Stdin, sets: sets, digest: digest}
	if src.NoChecksum {
		l.digest = io.Discard
	}
	set, err := l.read(src.Data, u)
	if err != nil {
		return nil, err
	}
	if isFile(src.Label) {
		if err := l.readLabels(src.Label, set.Train, set.Valid, set.Test); err != nil {
			return nil, err
		}
	}
	set.Classify = src.Label != "none" && (set.Classify || src.Label != "")
	for i, path := range []string{1: validPath, 2: src.Test} {
		if path == "" {
			continue
		}
		other, err := l.read(path, rules{binarize: set.Schema.Binarize, fullScale: set.Schema.FullScale, model: &set.Schema})
		if err != nil {
			return nil, err
		}
		*set.splits()[i] = cmp.Or(*other.splits()[i], other.Train)
		set.Notes = append(set.Notes, other.Notes...)
	}
	if !src.NoChecksum {
		set.SHA256 = hex.EncodeToString(digest.Sum(nil))
	}
	switch {
	case src.Valid == "none":
		set.pool()
	case fraction > 0 && !src.Whole && (src.Valid != "" || set.Valid == nil):
		set.pool()
		set.carve(fraction, src.Seed)
	}
	if src.Schema == nil {
		set.standardise()
	}
	return set, nil
}

func (src Source) rules() (rules, error) {
	u := rules{binarize: src.Binarize, id: src.ID, ignore: src.Ignore, model: src.Schema}
	if src.Label != "none" && !isFile(src.Label) {
		u.label = src.Label
	}
	if err := u.parseTypes(src.Types); err != nil {
		return u, err
	}
	switch kind := u.allType; {
	case kind == Probability && (u.types != nil || src.Schema != nil && src.Schema.Mixed()):
		return u, errors.New("--type probability is for all columns; leave it out, or the other types")
	case kind == Probability && src.Binarize != nil:
		return u, errors.New("--binarize makes the columns binary; leave it out, or --type probability")
	case kind != Probability && src.FullScale != 0:
		return u, errors.New("--full-scale needs --type probability")
	case !(0 <= src.FullScale && src.FullScale <= math.MaxFloat64):
		return u, fmt.Errorf("--full-scale %v: give the value that stands for 1, such as 255", src.FullScale)
	case kind == Probability:
		u.fullScale = cmp.Or(src.FullScale, 1)
	}
	if m := src.Schema; m != nil {
		if err := m.Validate(); err != nil {
			return u, err
		}
		if u.binarize == nil && u.fullScale == 0 {
			u.binarize, u.fullScale = m.Binarize, m.FullScale
		}
	}
	if t := u.binarize; t != nil && (math.IsNaN(*t) || math.IsInf(*t, 0)) {
		return u, fmt.Errorf("--binarize %v: the threshold must be a finite number", *t)
	}
	if src.Data == "" {
		return u, fmt.Errorf("no data given; pass --data with %s", choices())
	}
	return u, nil
}

func (u *rules) parseTypes(types []string) error {
	for _, text := range types {
		i := strings.LastIndexByte(text, '=')
		switch kind := foldName(text[i+1:]); {
		case kind != Binary && kind != Categorical && kind != Real && (kind != Probability || i >= 0):
			return fmt.Errorf("--type %s: give %s, %s or %s, alone or as COLUMN=TYPE, or %s alone", quote(text), Binary, Categorical, Real, Probability)
		case i >= 0:
			u.types = append(u.types, [2]string{text[:i], kind})
		case u.allType != inferred:
			return fmt.Errorf("--type is both %s and %s; name the columns of one, as in COLUMN=%[2]s", u.allType, kind)
		default:
			u.allType = kind
		}
	}
	return nil
}

func choices() string {
	return "a path, - for standard input, or one of " + strings.Join(Names(), ", ")
}

// loader holds what the files of one Load share.
type loader struct {
	ctx    context.Context
	stdin  io.Reader
	sets   map[string]namedSet
	digest io.Writer
}

// read reads a named set, standard input or a file.
func (l loader) read(name string, u rules) (*Set, error) {
	if named, ok := l.sets[name]; ok {
		return l.readNamed(name, named, u)
	}
	if name != "-" {
		return l.readFile(name, u)
	}
	if l.stdin == nil {
		return nil, errors.New("there is no standard input to read; give a path")
	}
	// A read from a terminal or a stalled pipe cannot be cancelled, so it happens behind a pipe that can.
	r, w := io.Pipe()
	defer r.Close()
	defer context.AfterFunc(l.ctx, func() { w.CloseWithError(l.ctx.Err()) })()
	go func() {
		_, err := io.Copy(w, l.stdin)
		w.CloseWithError(err)
	}()
	return l.decode("standard input", r, u)
}

func (l loader) readFile(path string, u rules) (*Set, error) {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w; give %s", path, fs.ErrNotExist, choices())
	} else if err != nil {
		return nil, err
	}
	defer f.Close()
	return l.decode(path, f, u)
}

// decode puts the file's label on its notes and errors.
func (l loader) decode(label string, r io.Reader, u rules) (*Set, error) {
	set, err := decode(l.ctx, r, u, l.digest)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", label, err)
	}
	for i, note := range set.Notes {
		set.Notes[i] = label + ": " + note
	}
	return set, nil
}
