package data

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
)

// watched stops reading when its context ends, and remembers the first failure:
// a parser sees only that its input stopped, and would blame the last line.
type watched struct {
	ctx context.Context
	r   io.Reader
	err error
}

func (w *watched) Read(p []byte) (n int, err error) {
	if w.err == nil {
		w.err = w.ctx.Err()
	}
	if w.err != nil {
		return 0, w.err
	}
	if n, err = w.r.Read(p); errors.Is(err, io.ErrUnexpectedEOF) {
		w.err = errTruncated
	} else if !errors.Is(err, io.EOF) {
		w.err = err
	}
	return n, err
}

// decode reads one file in any format, and copies its uncompressed content to digest.
func decode(ctx context.Context, r io.Reader, u rules, digest io.Writer) (*Set, error) {
	raw := bufio.NewReaderSize(r, 1<<16)
	in := &watched{ctx: ctx, r: raw}
	if head, err := raw.Peek(2); string(head) == "\x1f\x8b" {
		if in.r, err = gzip.NewReader(raw); err != nil {
			return nil, fmt.Errorf("is damaged gzip (%w); copy the file again", err)
		}
	} else if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	set, err := parse(bufio.NewReaderSize(io.TeeReader(in, digest), 1<<16), u)
	if in.err != nil {
		return nil, in.err
	}
	return set, err
}

// parse recognises a format by its first bytes.
func parse(r *bufio.Reader, u rules) (*Set, error) {
	head, _ := r.Peek(matHeaderBytes)
	starts := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
	switch {
	case starts(npyMagic):
		return readNPY(r, u)
	case starts("MATLAB 5.0 MAT-file"), starts("MATLAB 7.3 MAT-file"):
		return readMAT(r, u)
	case idxKind(head) != "":
		return readIDX(r, u)
	case starts("PK\x03\x04"):
		return readNPZ(r, u)
	}
	return readText(r, u)
}
