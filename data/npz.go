package data

import (
	"archive/zip"
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
)

// maxArchiveBytes is the limit on a .npz file, which must be in memory because its index comes last.
const maxArchiveBytes int64 = 4 << 30

func readNPZ(r io.Reader, u rules) (*Set, error) {
	raw, err := io.ReadAll(io.LimitReader(r, maxArchiveBytes))
	if err != nil {
		return nil, err
	}
	archive, err := zip.NewReader(bytes.NewReader(raw), int64(len(raw)))
	if err != nil {
		return nil, fmt.Errorf("is a zip archive that is damaged or past the limit of %d GiB; save the table again, as .npy", maxArchiveBytes>>30)
	}
	var variables []variable
	var taken [3 + 3]bool // each rank and each split is read once
	for _, file := range archive.File {
		name, isArray := strings.CutSuffix(file.Name, ".npy")
		switch {
		case !isArray || name == "":
			return nil, errors.New("is a zip archive of other files than arrays, such as .xlsx; save the table as CSV or .npy")
		case name == "indptr":
			return nil, errors.New("is a sparse matrix of SciPy; save it with sklearn.datasets.dump_svmlight_file, or as a dense array")
		}
		v := variable{name: name}
		v.err = v.readNPY(file, u, &taken)
		variables = append(variables, v)
	}
	return chooseVariables(variables)
}

func (v *variable) readNPY(file *zip.File, u rules, taken *[6]bool) error {
	content, err := file.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	r := bufio.NewReader(content)
	a, err := npyArray(r)
	if err != nil {
		return err
	}
	if size, _ := a.decoder(); size > 0 {
		v.rank = min(max(len(a.shape), 1), 2)
	}
	place := v.rank
	if split := splitOf(v.name); split >= 0 {
		place = 3 + split
	}
	if taken[place] {
		return errors.New("is not the only array of its kind; save it alone")
	}
	taken[place] = true
	if v.cells, err = a.read(r, u); err != nil {
		return err
	}
	if _, err := r.ReadByte(); !errors.Is(err, io.EOF) { // which also checks the sum
		return errors.New("is damaged; copy or save the file again")
	}
	return nil
}
