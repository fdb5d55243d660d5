package plan

import "github.com/habitcast/habitcast/customers"

// Model returns the customer model that the plan was made with.
func (p *Plan) Model() *customers.Model { return p.model }
