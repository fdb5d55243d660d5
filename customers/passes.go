package customers

import "github.com/habitcast/habitcast/internal/shard"

// These are all the work that is done on every customer, and so what workers may be asked to do.
func init() {
	shard.Register(inspectPass{})
	shard.Register(arrivalPass{})
	shard.Register(surveyPass{})
	shard.Register(staticsPass{})
	shard.Register(featurePass{})
	shard.Register(repeatsPass{})
	shard.Register(reachPass{})

	shard.Register(designPass{})
	shard.Register(designTotals{})
	shard.Register(periodBlocks{})
	shard.Register(regressionBlocks{})
	shard.Register(listenPass{})
	shard.Register(withSilences{})

	shard.Register(evidencePass{})
	shard.Register(marginalPass{})
	shard.Register(ledgerPass{})
	shard.Register(amountPass{})
	shard.Register(spendingPass{})
	shard.Register(levelsPass{})
	shard.Register(residualPass{})
	shard.Register(joinPass{})
	shard.Register(groupLedgerPass{})
	shard.Register(rankingPass{})

	shard.Register(cohortPass{})
	shard.Register(cohortBlocks{})
	shard.Register(forecastPass{})
	shard.Register(withoutRows{})
	shard.Register(effectsPass{})
}
