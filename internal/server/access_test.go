package server

import (
	"errors"
	"net/http"
	"strings"
	"testing"
)

const testToken = "0123456789abcdef"

func TestLoopbackRefusesForeignHosts(t *testing.T) {
	s := newServer(t, Options{Hosts: []string{"Proxy.test"}}, fixture("blend.model"))
	if !s.address.IP.IsLoopback() {
		t.Fatalf("the default address is %v", s.address)
	}
	for host, known := range map[string]bool{
		"localhost": true, "LOCALHOST:8080": true, "127.0.0.1:8080": true, "[::1]:8080": true, "proxy.test:443": true,
		"elsewhere.test": false, "localhost.elsewhere.test": false, "127.0.0.1.elsewhere.test": false, "192.0.2.1": false, "0.0.0.0": false, "": false,
	} {
		for path, body := range map[string]string{predictPath: nextAction, "/": "", modelsPath: "", "/metrics": "", healthPath: ""} {
			r := newRequest(path, body)
			if r.Host = host; known {
				expect(t, send(s, r), http.StatusOK, "")
			} else {
				expect(t, send(s, r), http.StatusForbidden, "--allow-host")
			}
		}
	}
}

func TestPagesOfOtherSitesCannotCall(t *testing.T) {
	s := newServer(t, Options{}, fixture("blend.model"))
	for _, c := range []struct {
		header, value string
		status        int
	}{
		{"Origin", "http://localhost", http.StatusOK}, {"Origin", "http://elsewhere.test", http.StatusForbidden},
		{"Sec-Fetch-Site", "cross-site", http.StatusForbidden}, {"Content-Type", "text/plain", http.StatusUnsupportedMediaType},
		{"Content-Type", "application/json; charset=utf-8", http.StatusOK},
	} {
		r := newRequest(predictPath, nextAction)
		r.Header.Set(c.header, c.value)
		expect(t, send(s, r), c.status, "")
	}
}

// Nothing here listens.
func TestOtherAddressesNeedAToken(t *testing.T) {
	for _, address := range []string{":0", "0.0.0.0:0", "[::]:0", "192.0.2.1:0"} {
		for _, token := range []string{"", "short", "long enough but spaced"} {
			if _, err := New([]string{fixture("blend.model")}, Options{Address: address, Token: token}); !errors.Is(err, ErrSetting) {
				t.Errorf("%s with the token %q gave %v", address, token, err)
			}
		}
	}
}

func TestATokenGuardsAllButHealth(t *testing.T) {
	for _, address := range []string{DefaultAddress, ":0"} {
		s := newServer(t, Options{Address: address, Token: testToken}, fixture("blend.model"))
		expect(t, ask(s, healthPath, ""), http.StatusOK, "ok")
		for header, right := range map[string]bool{
			"Bearer " + testToken: true, "bearer " + testToken: true,
			"": false, "Bearer": false, testToken: false, "Basic " + testToken: false, "Bearer " + testToken[1:]: false, "Bearer " + testToken + "0": false,
		} {
			for path, body := range map[string]string{predictPath: nextAction, "/": "", modelsPath: "", "/metrics": "", "/openapi.json": ""} {
				r := newRequest(path, body)
				r.Header.Set("Authorization", header)
				if w := send(s, r); right {
					expect(t, w, http.StatusOK, "")
				} else if expect(t, w, http.StatusUnauthorized, "token"); w.Header().Get("WWW-Authenticate") == "" || strings.Contains(w.Body.String(), "blend") {
					t.Errorf("%s gave %v %s", path, w.Header(), w.Body)
				}
			}
		}
	}
}
