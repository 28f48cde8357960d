package registrar

import (
	"fmt"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/gateway"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/controller/internal/webhook/endpoint"
)

// forRoutes is called for each update of a borrowed route. If it is missed, the guard judges.
func (b webhookBuilder) forRoutes() admissionv1.MutatingWebhook {
	hook := b.webhook("routes.traffic", "",
		rule(admissionv1.Update, gateway.V1.Group, "*", gateway.HTTPRoutes),
		rule(admissionv1.Update, gateway.V1.Group, "*", gateway.GRPCRoutes),
	)
	hook.ObjectSelector = hasLabel(v1alpha1.LabelHold)
	hook.ReinvocationPolicy = new(admissionv1.IfNeededReinvocationPolicy)
	return hook
}

// forLastCalls must follow the entries for workloads. Its change has kube-apiserver call those again at the end.
func (b webhookBuilder) forLastCalls() admissionv1.MutatingWebhook {
	hook := b.onUpdate("last-call.intercepted", "", "")
	hook.ClientConfig = b.clientConfig(endpoint.Call{AsksForLastCall: true})
	hook.ObjectSelector = hasLabel(v1alpha1.LabelIntercept)
	hook.MatchConditions = condition("last-call-wanted", fmt.Sprintf(
		`(%s) && object.metadata.?annotations[?'%s'].orValue('').contains('"lastCall":"%s"')`,
		isByOthers, v1alpha1.AnnotationHold, workload.LastCallWanted))
	return hook
}
