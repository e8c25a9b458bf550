"""The route table: what answers each operation, grouped as the protocol declares them.

Rules and queries are in `domain/`. The modules named `*_io` are those of `api/handlers/`.

An ordinary thought or message never reaches its handler: the dispatcher queues its rule directly (see
`is_pipelined`). Only a session's last thought goes through the handler of `thought`.
"""

from thoughtbox_server.api.context import Route
from thoughtbox_server.api.handlers import access as access_io
from thoughtbox_server.api.handlers import claims as claims_io
from thoughtbox_server.api.handlers import events as events_io
from thoughtbox_server.api.handlers import identity as identity_io
from thoughtbox_server.api.handlers import notices as notices_io
from thoughtbox_server.api.handlers import problems as problems_io
from thoughtbox_server.api.handlers import redaction as redaction_io
from thoughtbox_server.api.handlers import search as search_io
from thoughtbox_server.api.handlers import sessions as sessions_io
from thoughtbox_server.api.handlers import thoughts as thoughts_io
from thoughtbox_server.api.handlers import transfer as transfer_io
from thoughtbox_server.api.handlers import workspaces as workspaces_io
from thoughtbox_server.domain import (
    attention,
    briefing,
    channels,
    claims,
    clashes,
    conflicts,
    consensus,
    diffs,
    leases,
    problems,
    proposals,
    questions,
    redaction,
    related,
    session_export,
    sessions,
    thoughts,
    workspaces,
)

ROUTES: dict[str, Route] = {
    # Access
    "leave_workspace": Route(rule=workspaces.leave_workspace, handler=workspaces_io.leave_workspace),
    "remove_member": Route(rule=workspaces.remove_member, handler=workspaces_io.remove_member),
    "reset_invite": Route(rule=workspaces.reset_invite, handler=workspaces_io.reset_invite),
    "create_viewer": Route(handler=access_io.create_viewer),
    "create_server_viewer": Route(handler=access_io.create_server_viewer),
    "list_access": Route(handler=access_io.list_access),
    "list_viewers": Route(handler=access_io.list_viewers),
    "revoke_token": Route(handler=identity_io.revoke_token),
    "reissue_token": Route(handler=identity_io.reissue_token),
    "archive_workspace": Route(rule=workspaces.archive_workspace),
    "delete_workspace": Route(handler=workspaces_io.delete_workspace),
    # Channels
    "post_message": Route(rule=channels.post_message),
    "post_system_message": Route(rule=channels.post_system_message),
    "read_channel": Route(query=channels.read_channel),
    # Claims
    "list_claims": Route(query=claims.list_claims),
    "list_conflicts": Route(query=claims.list_conflicts),
    "check_claim": Route(query=claims.check_claim, handler=claims_io.check_claim),
    "list_related": Route(query=related.list_related),
    "flag_conflict": Route(rule=conflicts.flag_conflict),
    "affected": Route(query=claims.affected),
    "retract_claim": Route(rule=conflicts.retract_claim),
    "preview_resolution": Route(query=conflicts.preview_resolution),
    "resolve_conflict": Route(rule=conflicts.resolve_conflict),
    # Clashes
    "report_changes": Route(rule=clashes.report_changes),
    "list_clashes": Route(query=clashes.list_clashes),
    # Consensus
    "mark_consensus": Route(rule=consensus.mark_consensus),
    "endorse_consensus": Route(rule=consensus.endorse_consensus),
    "list_consensus": Route(query=consensus.list_consensus),
    # Data
    "import_workspace": Route(handler=transfer_io.import_workspace),
    "redact": Route(rule=redaction.redact, handler=redaction_io.redact),
    "read_backup": Route(handler=transfer_io.read_backup),
    # Identity
    "hello": Route(handler=identity_io.hello),
    "register": Route(handler=identity_io.register),
    "whoami": Route(handler=identity_io.whoami),
    "get_profile_prompt": Route(handler=identity_io.get_profile_prompt),
    # People
    "ask": Route(rule=questions.ask),
    "list_questions": Route(query=questions.list_questions),
    "answer": Route(rule=questions.answer),
    "needs_attention": Route(query=attention.needs_attention, presence_of=leases.owners),
    # Problems
    "create_problem": Route(rule=problems.create_problem, handler=problems_io.create_problem),
    "create_sub_problem": Route(rule=problems.create_sub_problem, handler=problems_io.create_sub_problem),
    "start_problem": Route(rule=problems.start_problem, handler=problems_io.start_problem),
    "claim_problem": Route(
        rule=problems.claim_problem, handler=problems_io.claim_problem, presence_of=problems.competing_owners
    ),
    "release_problem": Route(rule=problems.release_problem),
    "update_problem": Route(rule=problems.update_problem),
    "add_dependency": Route(rule=problems.add_dependency),
    "remove_dependency": Route(rule=problems.remove_dependency),
    "list_problems": Route(query=problems.list_problems),
    "ready_problems": Route(query=problems.ready_problems, presence_of=leases.owners),
    "blocked_problems": Route(query=problems.blocked_problems),
    # Proposals
    "create_proposal": Route(rule=proposals.create_proposal),
    "review_proposal": Route(rule=proposals.review_proposal),
    "merge_proposal": Route(rule=proposals.merge_proposal),
    "list_proposals": Route(query=proposals.list_proposals),
    # Search
    "search": Route(handler=search_io.search),
    # Sessions
    "get_state": Route(handler=sessions_io.get_state),
    "start_new": Route(handler=sessions_io.start_new),
    "load_context": Route(query=sessions.load_context, handler=sessions_io.load_context),
    "list_sessions": Route(handler=sessions_io.list_sessions),
    "session_list": Route(handler=sessions_io.session_list),
    "session_search": Route(handler=sessions_io.session_search),
    "session_get": Route(query=sessions.session_get),
    "session_resume": Route(query=sessions.session_resume, handler=sessions_io.session_resume),
    "session_export": Route(query=session_export.session_export),
    "session_analyze": Route(query=sessions.session_analyze),
    "get_structure": Route(query=sessions.get_structure),
    "deep_analysis": Route(query=sessions.deep_analysis),
    # Streams
    "subscribe": Route(handler=events_io.subscribe),
    "unsubscribe": Route(handler=events_io.unsubscribe),
    "read_events": Route(handler=events_io.read_events),
    # Team
    "wait": Route(handler=notices_io.wait),
    "catch_up": Route(query=briefing.catch_up, handler=notices_io.catch_up, presence_of=leases.owners),
    "transfer_coordinator": Route(
        rule=workspaces.transfer_coordinator, presence_of=workspaces.handover_parties
    ),
    "workspace_digest": Route(query=workspaces.workspace_digest, presence_of=workspaces.members_shown),
    # Thoughts
    "cipher": Route(handler=thoughts_io.cipher),
    "thought": Route(rule=thoughts.add_thought, handler=thoughts_io.add_last_thought),
    "read_thoughts": Route(query=thoughts.read_thoughts),
    "diff_branches": Route(query=diffs.diff_branches),
    "timeline": Route(query=thoughts.timeline),
    "verify": Route(handler=thoughts_io.verify),
    # Workspaces
    "list_workspaces": Route(handler=workspaces_io.list_workspaces),
    "create_workspace": Route(rule=workspaces.create_workspace, handler=workspaces_io.create_workspace),
    "join_workspace": Route(
        rule=workspaces.join_workspace,
        handler=workspaces_io.join_workspace,
        presence_of=workspaces.members_shown,
    ),
    "quick_join": Route(handler=workspaces_io.quick_join),
    "workspace_status": Route(query=workspaces.workspace_status, presence_of=workspaces.members_shown),
}
