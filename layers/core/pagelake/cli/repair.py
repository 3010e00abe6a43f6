import argparse
from typing import TYPE_CHECKING

from pagelake.cli.progress import printable, say
from pagelake.deployment import open_deployment
from pagelake.errors import PagelakeError, UsageError

if TYPE_CHECKING:
    from pagelake.learn.repair.relearn import Repair


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("host", metavar="HOST", help="the host whose map no longer fits its pages")
    parser.add_argument(
        "--apply", action="store_true", help="save the new map and reprocess the host's pages"
    )


def run(args: argparse.Namespace) -> int:
    from pagelake.config.hosts import canonical_host
    from pagelake.operations.repair import apply_repair, propose_repair

    try:
        host = canonical_host(args.host)
    except ValueError as error:
        raise UsageError(str(error)) from None
    deployment = open_deployment(args.config, args.lake, args.stack)
    proposal = propose_repair(deployment, host)
    if not any(repair.pages for repair in proposal.repairs):
        raise PagelakeError(
            f"no URL of {host} has both a stored page that the map reads and a later one;"
            " run URLs that worked before, so that there is something to compare"
        )
    for repair in proposal.repairs:
        _report(host, repair)
    broken = [each.path for repair in proposal.repairs for each in repair.findings if each.status == "broken"]
    print(proposal.difference, end="", flush=True)
    if proposal.after == proposal.before:
        say("Nothing can be repaired." if broken else "Nothing is broken.")
    elif args.apply:
        deployment.work(apply_repair(deployment, host, proposal).job.id, lambda: None)
        say(f"Saved {proposal.file}, with the old map as a variant, and reprocessed the stored pages.")
    else:
        say("Nothing was changed; --apply saves this and reprocesses the stored pages.")
    if broken:
        say(f"Still broken: {', '.join(broken)}.")
    for repair in proposal.repairs:
        _warn_of_required(repair)
    return 1 if broken and proposal.after == proposal.before else 0


def _warn_of_required(repair: Repair) -> None:
    lost = [each.path for each in repair.findings if each.status == "broken" and each.path in repair.required]
    if lost:
        say(
            f"The schema {repair.schema} requires {', '.join(lost)}, so the new pages are still rejected and"
            " the table keeps their earlier rows. Mend the map or relax `required`, then reprocess."
        )


def _report(host: str, repair: Repair) -> None:
    print(
        f"{host}, {repair.schema or 'records'}: compared {repair.pages:,} page(s) with their earlier fetches"
    )
    width = max((len(each.path) for each in repair.findings), default=0)
    for each in repair.findings:
        for line in [
            f"{each.path:<{width}}  {each.status:<8}  {each.detail}",
            *(f"    {s}" for s in each.samples),
        ]:
            print("  " + printable(line))
    print()
