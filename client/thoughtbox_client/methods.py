"""A typed method for each operation, shared by the async client and the blocking one."""

from thoughtbox_client.method import Method
from thoughtbox_protocol.operations import (
    access,
    channels,
    claims,
    clashes,
    consensus,
    data,
    identity,
    people,
    problems,
    proposals,
    search,
    sessions,
    streams,
    team,
    thoughts,
    workspaces,
)


class Methods:
    hello = Method(identity.Hello)
    register = Method(identity.Register)
    whoami = Method(identity.Whoami)
    get_profile_prompt = Method(identity.GetProfilePrompt)

    list_workspaces = Method(workspaces.ListWorkspaces)
    create_workspace = Method(workspaces.CreateWorkspace)
    join_workspace = Method(workspaces.JoinWorkspace)
    quick_join = Method(workspaces.QuickJoin)
    workspace_status = Method(workspaces.WorkspaceStatus)

    workspace_digest = Method(team.WorkspaceDigest)
    transfer_coordinator = Method(team.TransferCoordinator)
    wait = Method(team.Wait)
    catch_up = Method(team.CatchUp)
    search = Method(search.Search)

    leave_workspace = Method(access.LeaveWorkspace)
    remove_member = Method(access.RemoveMember)
    reset_invite = Method(access.ResetInvite)
    create_viewer = Method(access.CreateViewer)
    create_server_viewer = Method(access.CreateServerViewer)
    list_access = Method(access.ListAccess)
    list_viewers = Method(access.ListViewers)
    revoke_token = Method(access.RevokeToken)
    reissue_token = Method(access.ReissueToken)
    archive_workspace = Method(access.ArchiveWorkspace)
    delete_workspace = Method(access.DeleteWorkspace)

    import_workspace = Method(data.ImportWorkspace)
    redact = Method(data.Redact)
    read_backup = Method(data.ReadBackup)

    subscribe = Method(streams.Subscribe)
    unsubscribe = Method(streams.Unsubscribe)
    read_events = Method(streams.ReadEvents)

    create_problem = Method(problems.CreateProblem)
    start_problem = Method(problems.StartProblem)
    claim_problem = Method(problems.ClaimProblem)
    create_sub_problem = Method(problems.CreateSubProblem)
    release_problem = Method(problems.ReleaseProblem)
    update_problem = Method(problems.UpdateProblem)
    add_dependency = Method(problems.AddDependency)
    remove_dependency = Method(problems.RemoveDependency)
    list_problems = Method(problems.ListProblems)
    ready_problems = Method(problems.ReadyProblems)
    blocked_problems = Method(problems.BlockedProblems)

    report_changes = Method(clashes.ReportChanges)
    list_clashes = Method(clashes.ListClashes)

    ask = Method(people.Ask)
    list_questions = Method(people.ListQuestions)
    answer = Method(people.Answer)
    needs_attention = Method(people.NeedsAttention)

    post_message = Method(channels.PostMessage)
    post_system_message = Method(channels.PostSystemMessage)
    read_channel = Method(channels.ReadChannel)

    create_proposal = Method(proposals.CreateProposal)
    review_proposal = Method(proposals.ReviewProposal)
    merge_proposal = Method(proposals.MergeProposal)
    list_proposals = Method(proposals.ListProposals)

    mark_consensus = Method(consensus.MarkConsensus)
    endorse_consensus = Method(consensus.EndorseConsensus)
    list_consensus = Method(consensus.ListConsensus)

    cipher = Method(thoughts.Cipher)
    thought = Method(thoughts.AddThought)
    read_thoughts = Method(thoughts.ReadThoughts)
    diff_branches = Method(thoughts.DiffBranches)
    timeline = Method(thoughts.Timeline)
    verify = Method(thoughts.Verify)

    get_state = Method(sessions.GetState)
    start_new = Method(sessions.StartNew)
    load_context = Method(sessions.LoadContext)
    list_sessions = Method(sessions.ListSessions)
    get_structure = Method(sessions.GetStructure)
    deep_analysis = Method(sessions.DeepAnalysis)
    session_list = Method(sessions.SessionList)
    session_search = Method(sessions.SessionSearch)
    session_get = Method(sessions.SessionGet)
    session_resume = Method(sessions.SessionResume)
    session_export = Method(sessions.SessionExport)
    session_analyze = Method(sessions.SessionAnalyze)

    list_claims = Method(claims.ListClaims)
    list_conflicts = Method(claims.ListConflicts)
    check_claim = Method(claims.CheckClaim)
    list_related = Method(claims.ListRelated)
    flag_conflict = Method(claims.FlagConflict)
    affected = Method(claims.Affected)
    retract_claim = Method(claims.RetractClaim)
    preview_resolution = Method(claims.PreviewResolution)
    resolve_conflict = Method(claims.ResolveConflict)
