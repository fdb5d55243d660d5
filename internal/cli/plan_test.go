package cli

import (
	"context"
	"log"

	"github.com/habitcast/habitcast/internal/simulated/market"
)

// smallShopMain writes shop.csv: 30 weeks of a small simulated shop, up to 2024-07-28.
func smallShopMain() {
	history, err := market.After(market.Shop(1, 250), 30).Log()
	if err == nil {
		err = history.Table().WriteFile(context.Background(), "shop.csv")
	}
	if err != nil {
		log.Fatal(err)
	}
}
