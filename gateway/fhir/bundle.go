package fhir

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"net/http"
	"strings"

	"kwanza/triage"
)

const (
	maxBundleDepth = 8
	// maxLinkedBytes limits what the links of one Bundle or resource lead to,
	// all told, since any number of notes may point at one large Binary.
	maxLinkedBytes = 4 * maxResourceBytes
)

type bundleJSON struct {
	Kind  string      `json:"resourceType"`
	Type  string      `json:"type"`
	Entry []entryJSON `json:"entry,omitempty"`
}

type entryJSON struct {
	FullURL  link           `json:"fullUrl,omitzero"`
	Resource jsontext.Value `json:"resource,omitzero"`
	Request  struct {
		Method string `json:"method"`
		URL    link   `json:"url"`
	} `json:"request,omitzero"`
	Response struct {
		Status string `json:"status"`
	} `json:"response,omitzero"`
}

type bundle struct {
	bundleJSON
	source  jsontext.Value
	entries []*entry
	// byLink has nil for a link that could mean several entries.
	byLink      map[link]*entry
	linkedBytes int
}

// entry is a resource, or the address of one, with the surroundings that give its links their meaning.
type entry struct {
	head
	resource jsontext.Value
	address  link
	base     string // of its server, if the address says
	deleted  bool
	fault    error // in the Bundle as a whole

	bundle    *bundle // an empty one for a resource that came alone
	received  entryJSON
	contained map[link]*entry
	needs     map[*entry]bool // the other entries that it was read with
	needed    []entryJSON
}

func newEntry(resource jsontext.Value, address link) *entry {
	base, _, _ := address.split()
	return &entry{head: headOf(resource), resource: resource, address: address, base: base, bundle: &bundle{}}
}

func newBundle(source jsontext.Value) (*bundle, error) {
	b := &bundle{source: source, byLink: map[link]*entry{}}
	if err := decode(source, &b.bundleJSON); err != nil {
		return nil, err
	}
	for _, received := range b.Entry {
		b.add(received)
	}
	b.addNotified()
	return b, nil
}

func (b *bundle) add(received entryJSON) {
	if received.Resource.Kind() == 'n' {
		received.Resource = nil
	}
	address := received.FullURL
	if _, kind, _ := address.split(); kind == "" && received.Resource == nil {
		address = received.Request.URL
	}
	e := newEntry(received.Resource, address)
	e.bundle, e.received, e.deleted = b, received, received.Request.Method == http.MethodDelete
	b.entries = append(b.entries, e)
	if address != "" {
		b.byLink[address.unversioned()] = cmp.Or(b.byLink[address.unversioned()], e) // a history begins with the newest
	}
	_, kind, id := address.split()
	if kind, id = cmp.Or(e.Kind, kind), cmp.Or(string(e.ID), id); id == "" {
		return
	}
	short := link(kind + "/" + id)
	if other, taken := b.byLink[short]; !taken {
		b.byLink[short] = e
	} else if other != nil && other.base != e.base {
		b.byLink[short] = nil
	}
}

func (l link) unversioned() link {
	address, _, _ := strings.Cut(string(l), "/_history/")
	return link(address)
}

// find returns the entry that a link from a server's resource means, or nil.
func (b *bundle) find(base string, to link) *entry {
	to = to.unversioned()
	if found := b.byLink[link(base+"/")+to]; base != "" && found != nil {
		return found
	}
	found := b.byLink[to]
	if own, kind, _ := to.split(); found != nil && kind != "" && own == "" && base != "" && found.base != "" {
		return nil // the same id on another server
	}
	return found
}

// resolve returns the contained or bundled resource that a link leads to, or nil.
func (e *entry) resolve(to link) (*entry, error) {
	found := cmp.Or(e.contained[to], e.bundle.find(e.base, to))
	if found == nil || found.resource == nil {
		return nil, nil
	}
	if e.bundle.linkedBytes += len(found.resource); e.bundle.linkedBytes > maxLinkedBytes {
		return nil, fmt.Errorf("the links of one Bundle or resource lead to more than %d MiB", maxLinkedBytes>>20)
	}
	if found.bundle == e.bundle && found != e && !e.needs[found] {
		e.needs[found], e.needed = true, append(e.needed, found.received)
	}
	return found, nil
}

// letter returns as much as it takes to read the entry again: the resource as
// it came, or a Bundle of it and the entries that it needs.
func (e *entry) letter() []byte {
	if e.resource != nil && e.address == "" && len(e.needed) == 0 {
		return e.resource
	}
	return bundleOf(append([]entryJSON{e.received}, e.needed...)...)
}

func bundleOf(entries ...entryJSON) []byte {
	data, _ := json.Marshal(bundleJSON{"Bundle", "collection", entries}, triage.Lenient) // all of it has been JSON before
	return data
}
