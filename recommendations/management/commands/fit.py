from argparse import ArgumentParser
from typing import Any

from monitoring.sources.dumps import read_dumps
from recommendations.management.simulating import SimulatingCommand, checked
from recommendations.planners.fit.answer import FitAnswer
from recommendations.planners.fit.planner import will_it_fit
from recommendations.planners.fit.question import Question, Size


class Command(SimulatingCommand):
    help = "Say whether new workloads fit the nodes, the autoscalers' maximums and the quotas."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "-f", "--manifests", action="append", metavar="FILE", help="a file, a folder or -"
        )
        parser.add_argument("-n", "--namespace", default="", help="for objects that name none")
        parser.add_argument("--replicas", type=int, metavar="N")
        parser.add_argument("--cpu", help="of each pod, such as 500m")
        parser.add_argument("--memory", help="of each pod, such as 4Gi")
        parser.add_argument("--gpus", type=int, metavar="N", help="of each pod")
        parser.add_argument("--pool", help="run only on this pool")

    def handle(self, *args: Any, **options: Any) -> None:
        manifests = read_dumps(options["manifests"]).snapshot if options["manifests"] else None
        question = Question.of(
            manifests, checked(Size, options, *Size.__struct_fields__), options["namespace"]
        )
        answer = will_it_fit(self.snapshot(options), question, self.policies(options))
        if options["format"] == "json":
            self.say_json(answer)
        else:
            self._say_answer(answer)
        for note in answer.notes:
            self.warn(note)
        if answer.verdict not in ("fits", "after-scale-up"):
            self.fail()

    def _say_answer(self, answer: FitAnswer) -> None:
        self.say("\n".join([answer.summary, *answer.refusals[1:]]))
        self.say_rows(
            ["workload", "each pod", "fit today", "why not"],
            [
                [f"{fit.namespace}/{fit.name}", fit.size, f"{fit.placed} of {fit.replicas}", fit.obstacles]
                for fit in answer.workloads
            ],
        )
