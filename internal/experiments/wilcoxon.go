package experiments

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Wilcoxon returns the two-sided p-value of the signed-rank test on the differences of pairs. Zeros are
// dropped, and ties share their ranks. As in SciPy, it is exact for up to 50 pairs, or 13 if there are
// zeros or ties, and beyond that a normal approximation with the correction for ties.
func Wilcoxon(differences []float64) float64 {
	d := slices.DeleteFunc(slices.Clone(differences), func(v float64) bool { return v == 0 })
	if len(d) == 0 {
		return 1
	}
	slices.SortFunc(d, func(a, b float64) int { return cmp.Compare(math.Abs(a), math.Abs(b)) })
	// Ranks are doubled, which makes shared ones whole.
	ranks, positive, total, plain := make([]int, len(d)), 0, 0, len(d) == len(differences)
	for first, end := 0, 0; first < len(d); first = end {
		for end++; end < len(d) && math.Abs(d[end]) == math.Abs(d[first]); end++ {
			plain = false
		}
		for i := first; i < end; i++ {
			if ranks[i], total = first+end+1, total+first+end+1; d[i] > 0 {
				positive += ranks[i]
			}
		}
	}
	smaller := min(positive, total-positive)
	if n := len(differences); n > 50 || n > 13 && !plain {
		squares := 0.0
		for _, r := range ranks {
			squares += float64(r * r)
		}
		return math.Erfc(float64(total-2*smaller) / math.Sqrt(2*squares))
	}
	// chance[s] is that of the rank sum s, when each sign is a coin's toss.
	chance := make([]float64, smaller+1)
	chance[0] = 1
	for _, r := range ranks {
		for s := smaller; s >= 0; s-- {
			if chance[s] /= 2; s >= r {
				chance[s] += chance[s-r] / 2
			}
		}
	}
	return min(2*floats.Sum(chance), 1)
}
