// Package customers forecasts what each customer will do from a log of what they did and were sent,
// and estimates what each marketing contact causes.
//
// Each type of response is a point process. Its log rate is a sparse weighted sum of how many events
// of each type, and of what amounts, lie in windows of many lengths (Takahashi 2014, chapter 5). The
// default model multiplies that by the customer's own rate, until they leave unseen, and by factors
// for the calendar and for groups that move together.
//
// [Fit] returns a [Model], which gives a [Model.Forecast] and [Model.Effects]. [Evaluate] scores
// models on held-out time, and [Features] exports the windows for use in other models.
package customers
