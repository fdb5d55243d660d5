start: 2024-04-22
periods: 2
period: 1w
channels:
  email: {cost: 0.05}
  catalog: {cost: 1.25}
budgets:
  - {max: 12.5}
  - {name: print floor, channels: [catalog], min: 5}
control: 10%
planner: customer
