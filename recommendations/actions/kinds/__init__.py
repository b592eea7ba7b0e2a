"""Each kind of action turns its request into steps. None of them writes."""

from recommendations.actions import requests
from recommendations.actions.kinds import advice, pods, quotas, runtimes, services, undo
from recommendations.actions.kinds.draft import Context, Draft


def draft_of(request: requests.AnyRequest, context: Context) -> Draft:
    match request:
        case requests.Rebalance():
            from recommendations.actions.kinds import rebalance  # it loads the simulator

            return rebalance.draft(request, context)
        case requests.Rightsize():
            return advice.rightsize(request, context)
        case requests.Stagger():
            return advice.stagger(request, context)
        case requests.ApplyQuotas():
            return quotas.draft(request, context)
        case requests.Scale():
            return services.scale(request, context)
        case requests.Quiesce():
            return services.quiesce(request, context)
        case requests.Resume():
            return services.resume(request, context)
        case requests.StopRuntime():
            return runtimes.stop(request, context)
        case requests.CleanUp():
            return pods.clean_up(request, context)
        case requests.ForceDelete():
            return pods.force_delete(request, context)
        case requests.Undo():
            return undo.draft(request, context)
