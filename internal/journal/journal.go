// Package journal keeps results on disk as they come, so that work which was stopped is not done again.
package journal

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"sync"
)

// Journal is a file with a line of JSON for each result. It is safe for concurrent use.
type Journal struct {
	mutex   sync.Mutex
	path    string
	whole   int // bytes of whole lines; a kill or a full disk can leave a part of one after them
	results map[string]json.RawMessage
	failure error
}

type line struct {
	Job    json.RawMessage `json:"job"`
	Result json.RawMessage `json:"result"`
	CRC    uint32          `json:"crc32"`
}

func (l line) sum() uint32 { return crc32.Update(crc32.ChecksumIEEE(l.Job), crc32.IEEETable, l.Result) }

// Open reads a journal, which need not exist yet.
func Open(path string) (*Journal, error) {
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	j, number := &Journal{path: path, whole: bytes.LastIndexByte(text, '\n') + 1, results: map[string]json.RawMessage{}}, 0
	for raw := range bytes.Lines(text[:j.whole]) {
		var l line
		if number++; json.Unmarshal(raw, &l) != nil || l.Job == nil || l.sum() != l.CRC {
			return nil, fmt.Errorf("%s, line %d, is damaged: remove that line, and its work is done again on resuming", path, number)
		}
		j.results[string(l.Job)] = l.Result
	}
	return j, nil
}

// Find stores a job's result, and reports whether there is one.
func (j *Journal) Find(job, result any) bool {
	key, err := json.Marshal(job)
	j.mutex.Lock()
	defer j.mutex.Unlock()
	return err == nil && json.Unmarshal(j.results[string(key)], result) == nil
}

// Add returns once the result is on the disk. After one failure, it adds no more.
func (j *Journal) Add(job, result any) error {
	key, badJob := json.Marshal(job)
	value, badResult := json.Marshal(result)
	l := line{Job: key, Result: value}
	l.CRC = l.sum()
	text, err := json.Marshal(l)
	if err := cmp.Or(badJob, badResult, err); err != nil {
		return err
	}
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if j.failure == nil {
		j.failure = j.append(append(text, '\n'))
		j.results[string(key)] = value
	}
	return j.failure
}

func (j *Journal) append(text []byte) error {
	file, err := os.OpenFile(j.path, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteAt(text, int64(j.whole))
	j.whole += len(text)
	return cmp.Or(err, file.Sync(), file.Close())
}
