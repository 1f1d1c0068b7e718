package data

import (
	"bytes"
	"math"
	"strconv"
	"strings"
)

// cellKind is what the text of a cell spells.
type cellKind int

const (
	word    cellKind = iota
	numeral          // 1, 1.0, 1e+00, 1,0
	truth            // true, false, yes, no
	missing          // an empty cell, NA and the like; its value is NaN
	nothing          // None: a category among words, and otherwise missing
)

// parseCell reads a trimmed cell from a file with the given separator.
func parseCell(cell []byte, separator byte) (float64, cellKind) {
	if v, ok := parseWhole(cell); ok {
		return v, numeral
	}
	var lower [8]byte
	if len(cell) <= len(lower) {
		for i, c := range cell {
			if lower[i] = c; 'A' <= c && c <= 'Z' {
				lower[i] += 'a' - 'A'
			}
		}
		switch string(lower[:len(cell)]) {
		case "true", "yes":
			return 1, truth
		case "false", "no":
			return 0, truth
		case "", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "#na", "null", "missing", `\n`, "?", ".", "-", "--":
			return math.NaN(), missing
		case "none":
			return math.NaN(), nothing
		}
	}
	if c := cell[0] | 0x20; 'a' <= c && c <= 'z' && c != 'i' && c != 'n' { // only inf and nan start with a letter
		return 0, word
	}
	text := string(cell)
	if whole, fraction, found := strings.Cut(text, ","); found {
		// 1,234 may be a thousand and more. Only semicolons vouch for a decimal comma.
		if len(fraction) == 3 && whole != "0" && separator != ';' {
			return 0, word
		}
		text = whole + "." + fraction
	}
	// Go's syntax would also take 1_0 and 0x1p0.
	if v, err := strconv.ParseFloat(text, 64); err == nil && !bytes.ContainsAny(cell, "_xX") {
		return v, numeral
	}
	return 0, word
}

func isNothing(word string) bool { return strings.EqualFold(word, "none") }

// parseWhole is the quick way through the commonest cells: a few digits, perhaps followed by a point and zeros.
func parseWhole(cell []byte) (float64, bool) {
	n, i := 0, 0
	for ; i < min(len(cell), 9) && cell[i]-'0' <= 9; i++ {
		n = 10*n + int(cell[i]-'0')
	}
	if i == 0 || i == len(cell) {
		return float64(n), i > 0
	}
	if cell[i] != '.' {
		return 0, false
	}
	for i++; i < len(cell) && cell[i] == '0'; {
		i++
	}
	return float64(n), i == len(cell) || string(cell[i:]) == "e+00"
}

// needsGuard reports whether a column name, written bare, would be a formula to a spreadsheet
// or something other than this name to our own reader. An apostrophe in front keeps it text.
func needsGuard(name string) bool {
	name = strings.TrimLeft(name, "'")
	_, kind := parseCell([]byte(name), ';')
	return kind != word || strings.ContainsAny(name[:1], "=+-@#\t\r") || name == pandasIndex
}

// formatName spells a column name as a cell. Every separator is quoted, since a reader must guess which is in use.
func formatName(name string) string {
	if needsGuard(name) {
		name = "'" + name
	}
	if strings.ContainsAny(name, separators+"\"\r\n") {
		return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
	}
	return name
}

// formatText spells an id, a label or a category as a cell. It stays text to a spreadsheet unless it is a value.
func formatText(text string) string {
	switch _, kind := parseCell([]byte(text), ';'); {
	case text == "":
	case kind == word || kind == missing || text[0] == '+':
		return formatName(text)
	case strings.Contains(text, ","):
		return `"` + text + `"`
	}
	return text
}

// formatNumber writes no exponent unless that would be very long.
func formatNumber(v float64) string {
	if size := math.Abs(v); size < 1e-4 || size >= 1e21 {
		return strconv.FormatFloat(v, 'g', -1, 64)
	}
	return strconv.FormatFloat(v, 'f', -1, 64)
}

// parseName takes the guard off an unquoted cell. Names are kept as valid UTF-8, which is all that JSON can store.
func parseName(cell []byte) string {
	name := strings.ToValidUTF8(string(cell), "\ufffd")
	if needsGuard(name) {
		return strings.TrimPrefix(name, "'")
	}
	return name
}
