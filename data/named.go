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
}

func catalogue() map[string]namedSet {
	const mnist = "http://www.cs.toronto.edu/~larocheh/public/datasets/binarized_mnist/binarized_mnist_"
	return map[string]namedSet{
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
	if named.files == nil {
		return l.readSample(name, u)
	}
	var set *Set
	for i, file := range named.files {
		path, err := file.locate(l.ctx)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		checked, digest := l, sha256.New()
		checked.digest = io.MultiWriter(l.digest, digest)
		part, err := checked.readFile(path, u)
		if err != nil {
			return nil, err
		}
		if err := file.check(digest); err != nil {
			return nil, fmt.Errorf("%s is not the file of %s: %w; delete it, or give its path to use it anyway", path, name, err)
		}
		set = cmp.Or(set, part)
		*set.splits()[i] = part.Train
	}
	if u.model == nil && set.Schema.Columns == named.image.Height*named.image.Width {
		set.Schema.Image = &named.image
	}
	return set, nil
}

func (l loader) readSample(name string, u rules) (*Set, error) {
	u.binarize = cmp.Or(u.binarize, new(127.0))
	set, err := l.decode(name, bytes.NewReader(mnistSample), u)
	if err != nil {
		return nil, err
	}
	all := set.Train
	set.Train, set.Valid, set.Test = all.slice(0, 4000), all.slice(4000, 4500), all.slice(4500, 5000)
	return set, nil
}
