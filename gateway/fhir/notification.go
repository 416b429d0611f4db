package fhir

import (
	"errors"
	"slices"
)

var errEmptyNotification = errors.New("the notification does not say what changed; give the Subscription a payload: full resources, or ids")

// subscriptionStatus opens a notification: as SubscriptionStatus, or in plain R4 as Parameters.
type subscriptionStatus struct {
	Type   string `json:"type"`
	Events []struct {
		Focus reference `json:"focus"`
	} `json:"notificationEvent"`
	Parameter []struct {
		Name string `json:"name"`
		Code string `json:"valueCode"`
		Part []struct {
			Name  string    `json:"name"`
			Value reference `json:"valueReference"`
		} `json:"part"`
	} `json:"parameter"`
}

func (s subscriptionStatus) subjects() (kind string, subjects []link) {
	kind = s.Type
	for _, event := range s.Events {
		subjects = append(subjects, event.Focus.Reference)
	}
	for _, parameter := range s.Parameter {
		if parameter.Name == "type" {
			kind = parameter.Code
		}
		for _, part := range parameter.Part {
			if parameter.Name == "notification-event" && part.Name == "focus" {
				subjects = append(subjects, part.Value.Reference)
			}
		}
	}
	return kind, slices.DeleteFunc(subjects, func(subject link) bool { return subject == "" })
}

// addNotified gives an entry to each resource that a notification only mentions.
func (b *bundle) addNotified() {
	if len(b.entries) == 0 || b.entries[0].Kind != "Parameters" && b.entries[0].Kind != "SubscriptionStatus" {
		return
	}
	first := b.entries[0]
	var status subscriptionStatus
	first.fault = decode(first.resource, &status)
	kind, subjects := status.subjects()
	for _, subject := range subjects {
		if b.find("", subject) == nil {
			b.add(entryJSON{FullURL: subject})
		}
	}
	if kind == "event-notification" && len(b.entries) == 1 {
		first.fault = errEmptyNotification
	}
}
