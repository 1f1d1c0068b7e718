package data

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"

	"github.com/klauspost/compress/gzip"
)

//go:embed mnist-sample/images.idx.gz
var mnistSample []byte

//go:embed mnist-sample/labels.idx.gz
var mnistLabels []byte

// SampleLabels returns the digit in each row of mnist-sample: those of Train, Valid and Test in turn.
func SampleLabels() ([]byte, error) {
	const idxHeader = 8
	file, err := gzip.NewReader(bytes.NewReader(mnistLabels))
	if err != nil {
		return nil, err
	}
	labels, err := io.ReadAll(file)
	if err != nil {
		return nil, err
	}
	return labels[idxHeader:], nil
}

// namedSet is a benchmark that --data knows by name.
type namedSet struct {
	files []remote // one file with its splits, or train, valid and test; none for the embedded sample
	image Image
	// labels, for a grey set, go with its files, which are then train and test. The last validRows of
	// the first are its validation rows.
	labels    []remote
	validRows int
}

func catalogue() map[string]namedSet {
	const mnist = "http://www.cs.toronto.edu/~larocheh/public/datasets/binarized_mnist/binarized_mnist_"
	const grey = "https://storage.googleapis.com/cvdf-datasets/mnist/"
	return map[string]namedSet{
		"mnist-grey": {validRows: 10000, files: []remote{
			{grey + "train-images-idx3-ubyte.gz", "ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db"},
			{grey + "t10k-images-idx3-ubyte.gz", "0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7"},
		}, labels: []remote{
			{grey + "train-labels-idx1-ubyte.gz", "65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5"},
			{grey + "t10k-labels-idx1-ubyte.gz", "ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2"},
		}},
		"mnist-sample": {},
		"mnist": {image: Image{Height: 28, Width: 28}, files: []remote{
			{mnist + "train.amat", "ad693b29f94c14277b095f5238ddefbbdaaae0939789dd2f4f0205278cee3e4d"},
			{mnist + "valid.amat", "1de3d397c40fe8eeb33dafd4099a1f665ec01e96d9be234aaeeac8a34930e2e2"},
			{mnist + "test.amat", "e6687bfea3f820c174f33b7865140b2a2dd2930ef786f35d45795fc193b5ab2c"},
		}},
		"caltech101": {image: Image{Height: 28, Width: 28, ColumnMajor: true}, files: []remote{{
			"https://people.cs.umass.edu/~marlin/data/caltech101_silhouettes_28_split1.mat",
			"eb6735e8d84b1850fabc5590124aab1755e90c9fd28123585324398405e1e42a",
		}}},
	}
}

// Names returns the names that Source.Data takes in place of a path.
func Names() []string { return slices.Sorted(maps.Keys(catalogue())) }

func (l loader) readNamed(name string, named namedSet, u rules) (*Set, error) {
	if named.files == nil || named.labels != nil { // grey digits
		if u.label != "" && foldName(u.label) != namedLabel {
			return nil, fmt.Errorf("--label %s: no such file; %s has its own labels, so give --label %s", quote(u.label), name, namedLabel)
		}
		if u.label = ""; u.fullScale > 0 || u.binarize == nil && named.labels != nil && !u.numeric() {
			u.fullScale = 255
		}
	}
	if named.files == nil {
		return l.readSample(name, u)
	}
	var set *Set
	for i, file := range named.files {
		var part *Set
		err := l.readChecked(name, file, func(l loader, path string) (err error) { part, err = l.readFile(path, u); return err })
		if err == nil && named.labels != nil {
			err = l.readChecked(name, named.labels[i], func(l loader, path string) error { return l.readLabels(path, part.Train) })
		}
		if err != nil {
			return nil, err
		}
		set = cmp.Or(set, part)
		*set.splits()[i] = part.Train
	}
	if all := set.Train; named.labels != nil {
		cut := all.rows - named.validRows
		set.Train, set.Valid, set.Test, set.Classify = all.Slice(0, cut), all.Slice(cut, all.rows), set.Valid, true
	} else if u.model == nil && set.Schema.Columns == named.image.Height*named.image.Width {
		set.Schema.Image = &named.image
	}
	return set, nil
}

// readChecked finds a named set's file, has it read, and checks what was read.
func (l loader) readChecked(name string, file remote, read func(l loader, path string) error) error {
	path, err := file.locate(l.ctx)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	digest := sha256.New()
	l.digest = io.MultiWriter(l.digest, digest)
	if err := read(l, path); err != nil {
		return err
	}
	if err := file.check(digest); err != nil {
		return fmt.Errorf("%s is not the file of %s: %w; delete it, or give its path to use it anyway", path, name, err)
	}
	return nil
}

func (l loader) readSample(name string, u rules) (*Set, error) {
	if !u.numeric() {
		u.binarize = cmp.Or(u.binarize, new(127.0))
	}
	set, err := l.decode(name, bytes.NewReader(mnistSample), u)
	if err != nil {
		return nil, err
	}
	digits, err := SampleLabels()
	all := set.Train
	for _, digit := range digits {
		all.labels = append(all.labels, strconv.Itoa(int(digit)))
	}
	set.Train, set.Valid, set.Test = all.Slice(0, 4000), all.Slice(4000, 4500), all.Slice(4500, 5000)
	return set, err
}
