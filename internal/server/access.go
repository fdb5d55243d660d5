package server

import (
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

const shortestToken = 16

// access decides who may call.
type access struct {
	// tokenHash is nil if no token is needed. Hashes have one length, so comparing them tells nothing of the token's.
	tokenHash *[sha256.Size]byte
	loopback  bool
	hosts     []string
	origins   http.CrossOriginProtection
}

func newAccess(address *net.TCPAddr, options Options) (*access, error) {
	a, token := &access{loopback: address.IP.IsLoopback(), hosts: []string{"localhost"}}, options.Token
	for _, host := range options.Hosts {
		a.hosts = append(a.hosts, hostName(host))
	}
	switch {
	case token == "" && !a.loopback:
		return nil, fmt.Errorf("%w: other machines can reach %s, so it needs a token; set HABITCAST_TOKEN or give --token-file", ErrSetting, address)
	case token == "":
		return a, nil
	case len(token) < shortestToken || strings.ContainsFunc(token, func(c rune) bool { return c <= ' ' || c > '~' }):
		return nil, fmt.Errorf("%w: the token must be at least %d ASCII characters without spaces; make one with: openssl rand -hex 32", ErrSetting, shortestToken)
	}
	a.tokenHash = new(sha256.Sum256([]byte(token)))
	return a, nil
}

// check returns the refusal of a request, or nil.
func (a *access) check(r *http.Request) *problem {
	switch {
	case a.loopback && !a.knows(r.Host):
		// A web page can point its own name at 127.0.0.1, but its requests then carry that name.
		return newProblem(http.StatusForbidden, "this server does not answer under that Host; call it as localhost, or start it with --allow-host")
	case a.origins.Check(r) != nil:
		return newProblem(http.StatusForbidden, "pages of other sites may not call this server")
	case a.tokenHash != nil && r.URL.Path != healthPath && !a.hasToken(r):
		return newProblem(http.StatusUnauthorized, "the token is missing or wrong; send the header Authorization: Bearer TOKEN")
	}
	return nil
}

func hostName(host string) string { return strings.ToLower((&url.URL{Host: host}).Hostname()) }

func (a *access) knows(host string) bool {
	name := hostName(host)
	if slices.Contains(a.hosts, name) {
		return true
	}
	ip, err := netip.ParseAddr(name)
	return err == nil && ip.IsLoopback()
}

func (a *access) hasToken(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	hash := sha256.Sum256([]byte(token))
	return subtle.ConstantTimeCompare(hash[:], a.tokenHash[:]) == 1 && strings.EqualFold(scheme, "Bearer")
}

// deny sends a refusal of access. A browser cannot send a token by itself, so the front page asks for it.
func deny(w http.ResponseWriter, r *http.Request, refusal *problem) {
	if refusal.Status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
		if r.URL.Path == "/" {
			writePage(w, refusal.Status, lockedPage())
			return
		}
	}
	refusal.write(w)
}
