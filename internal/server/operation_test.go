package server

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/danielgtaylor/huma/v2"
)

const someEvents = `[{"user": "ann", "time": "2024-03-01", "amount": 20}, {"user": 7, "time": 1709251200000, "amount": null}]`

var goodRequests = []struct{ path, body string }{
	{"/v1/customers/forecast", `{"events": ` + someEvents + `, "from": "2024-04-22", "horizon": "1w"}`},
	{"/v1/customers/assign", `{"events": ` + someEvents + `, "on": "2024-04-22", "do_not_contact": [7]}`},
	{predictPath, `{"history": ["home", "ann \" \u0001 é", 3], "top": 0}`},
	{predictPath, `{"histories": [["home"], []], "goal": ["search"], "within": 2}`},
	{"/v1/sequences/score", `{"events": [{"user": "ann", "event": "home", "time": "2024-03-01"}, {"user": "ann", "event": "ann", "time": "2024-03-01"}]}`},
	{"/v1/points/score", `{"rows": [{"name": "ann", "X": 1, "y": null, "spend": 1000}, {}]}`},
	{"/v1/roads/eta", `{"routes": [{"trip": "ann", "link": "L1", "time": "2024-03-01T08:00", "deadline": "2024-03-01T08:01"}, {"trip": 2, "link": "ann"}]}`},
	{"/v1/roads/route", `{"from": [ 13.4, 52.5 ], "to": "13.406,52.504", "depart": "2024-03-01T08:00", "arrive_by": "2024-03-01T08:03"}`},
	{"/v1/roads/route", `{"queries": [{"query": "ann", "from_lon": 0, "from_lat": 0, "to_lon": 13.4, "to_lat": 52.5},
		{"from_lon": 13.406, "from_lat": 52.5, "to_lon": 13.4, "to_lat": 52.5}], "depart": "2024-03-01T08:00"}`},
}

func TestRequestsAndAnswersFitTheDescription(t *testing.T) {
	s := newServer(t, Options{})
	api, unasked := s.describe(), map[string]bool{}
	for path := range s.endpoints {
		unasked[path] = true
		expect(t, ask(s, "/openapi.json", ""), http.StatusOK, `"`+path+`":{"post"`)
	}
	check := func(schema *huma.Schema, text string) {
		var value any
		var result huma.ValidateResult
		err := json.Unmarshal([]byte(text), &value)
		schema.PrecomputeMessages()
		if huma.Validate(api.Components.Schemas, schema, huma.NewPathBuffer(nil, 0), huma.ModeReadFromServer, value, &result); err != nil || result.Errors != nil {
			t.Errorf("%.500s: %v %v", text, err, result.Errors)
		}
	}
	for _, c := range goodRequests {
		delete(unasked, c.path)
		described := api.Paths[c.path].Post
		check(described.RequestBody.Content[jsonType].Schema, c.body)
		check(described.Responses["200"].Content[jsonType].Schema, ask(s, c.path, c.body).Body.String())
		check(described.Responses["default"].Content[problemType].Schema, ask(s, c.path, "{}").Body.String())
	}
	check(api.Paths[modelsPath].Get.Responses["200"].Content[jsonType].Schema, ask(s, modelsPath, "").Body.String())
	if len(unasked) > 0 {
		t.Errorf("no request tried %v", unasked)
	}
}

func TestMistakesAreExplained(t *testing.T) {
	s := newServer(t, Options{})
	const forecast, syntax, meaning = "customers/forecast", http.StatusBadRequest, http.StatusUnprocessableEntity
	for _, c := range []struct {
		path, body string
		status     int
		part       string
	}{
		{forecast, "", http.StatusMethodNotAllowed, "POST"},
		{"customers/predict", "{}", http.StatusNotFound, "no such operation"},
		{forecast, `{"events": [`, syntax, "ends before"},
		{forecast, `{} {}`, syntax, "not one JSON object"},
		{forecast, `{"events": [{"amount": NaN}]}`, syntax, "at byte 23"},
		{forecast, `{"seed": 1, "seed": 2}`, syntax, "seed is given twice"},
		{forecast, `[]`, meaning, "the body must be an object"},
		{forecast, `{"events": [{}, {"amounts": 1}]}`, meaning, "events[1].amounts is not a field; the fields are user, time, event, amount"},
		{forecast, `{"events": [{"amount": "1"}]}`, meaning, "events[0].amount must be a number"},
		{forecast, `{"events": [{"amount": 1e999}]}`, meaning, "events[0].amount is too large"},
		{forecast, `{"events": [{"user": true}]}`, meaning, "events[0].user must be text"},
		{forecast, `{"events": ` + someEvents + `, "horizon": "1w"}`, meaning, "from is missing"},
		{forecast, `{"events": [{"user": 1, "time": "soon"}], "from": "2024-04-22", "horizon": "1w"}`, meaning, `"soon"`},
		{"customers/assign", `{"events": ` + someEvents + `}`, meaning, "on is missing"},
		{"sequences/predict", "\uFEFF{}", meaning, "exactly one of history, histories and events"},
		{"sequences/predict", `{"history": [], "top": 1.5}`, meaning, "top must be a whole number"},
		{"sequences/predict", `{"history": [], "within": 2}`, meaning, "need a goal"},
		{"sequences/predict", `{"history": [], "goal": "search", "within": 1000, "paths": 10000}`, meaning, "past the limit"},
		{"points/score", `{"row": {"z": 1}}`, meaning, "x, y, spend"},
		{"points/score", `{"rows": [{"x": 1}, [1]]}`, meaning, "rows[1] must be an object"},
		{"points/score", `{"rows": [{"x": 1, "x": 2}]}`, syntax, "rows[0].x is given twice"},
		{"points/score", `{"rows": [{"x": 1`, syntax, "ends before"},
		{"points/score", `{"row": {"x": "1"}}`, meaning, "give a number"},
		{"points/score", `{"row": {"x": 1, "y": null, "spend": 1000}}`, http.StatusOK, "1 row (row 1) had missing cells"},
		{forecast, `{"events": ` + someEvents + `, "from": "2024-04-22", "horizon": "1w"}`, http.StatusOK, `"notes":["this log starts`},
		{"roads/eta", `{"links": ["L1"], "depart": "soon"}`, meaning, `depart: "soon"`},
		{"roads/eta", `{"links": ["L1"]}`, meaning, "links go with depart"},
		{"roads/route", `{"from": [1], "to": [1, 2], "depart": "2024-03-01T08:00"}`, meaning, "LON,LAT"},
	} {
		expect(t, ask(s, "/v1/"+c.path, c.body), c.status, c.part)
	}
}

func FuzzRequests(f *testing.F) {
	s := newServer(f, Options{Limits: Limits{Rows: 1000}})
	for i, c := range goodRequests {
		f.Add(uint8(i), c.body)
	}
	f.Fuzz(func(t *testing.T, which uint8, body string) {
		w := ask(s, goodRequests[int(which)%len(goodRequests)].path, body)
		if w.Code >= http.StatusInternalServerError || !json.Valid(w.Body.Bytes()) || strings.HasSuffix(w.Body.String(), "must be \"}\n") {
			t.Errorf("got %d %s", w.Code, w.Body)
		}
	})
}
