package blend

import (
	"math"

	"github.com/habitcast/habitcast/sequences/internal/chains"
)

// levels bounds the values of a sign.
const levels = 32

const signCount = 18

// signs describe a situation to the gate, each on a scale of levels.
type signs [signCount]uint8

func (s *situation) signs() (result signs) {
	own := s.summariseMatches()
	for i, value := range [signCount]int{
		chains.Scale(s.length), chains.Scale(s.visit), chains.Scale(s.run), min(len(s.habits), 12+chains.Scale(len(s.habits))),
		chains.Scale(s.found), own.longest, chains.Scale(own.streak), odds(own.agreement), odds(own.stays),
		odds(float64(s.repeats)), odds(float64(s.novelty)), odds(float64(s.echoes)),
		odds(s.usualOf[0]), odds(s.usualElsewhere() / (1 - s.usualOf[0])),
		s.Contexts[lastThree].support(s.rows[lastThree]), s.Contexts[lastFive].support(s.rows[lastFive]),
		chains.Scale(int(s.habits[0].events / max(s.habits[0].runs, 1) * 2)), chains.Scale(int(s.at(s.length - s.runInWindow()).back)),
	} {
		result[i] = uint8(min(value, levels-1))
	}
	return result
}

func (h *history) runInWindow() int { return min(h.run, window) }

// odds puts a chance on a scale of log odds.
func odds(chance float64) int {
	const perNat, edge = 3, 0.005
	if !(chance > edge) {
		return 0
	}
	chance = min(chance, 1-edge)
	return levels/2 + int(math.Floor(perNat*math.Log(chance/(1-chance))))
}

type matchSummary struct {
	longest int
	// streak counts the latest matches that went on alike.
	streak int
	// agreement is the share of the longest matches that went on as the latest of them, and stays is
	// the share of all that went on with the same symbol.
	agreement, stays float64
}

func (s *situation) summariseMatches() (summary matchSummary) {
	var best match
	var longest, agreeing, stays float64
	for i, m := range s.matched[:s.found] {
		if m.length > best.length {
			best, longest, agreeing = m, 0, 0
		}
		longest += float64(share(m.length == best.length))
		agreeing += float64(share(m == best))
		stays += float64(share(m.next == s.symbol))
		if summary.streak == i && m.next == s.matched[0].next {
			summary.streak++
		}
	}
	summary.longest, summary.agreement, summary.stays = int(best.length), agreeing/(longest+1), (stays+s.usualOf[0])/float64(s.found+1)
	return summary
}
