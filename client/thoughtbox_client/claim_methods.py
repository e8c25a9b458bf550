"""The methods for claims and conflicts."""

from thoughtbox_client.method import Method
from thoughtbox_protocol.operations import claims


class ClaimMethods:
    list_claims = Method(claims.ListClaims)
    list_conflicts = Method(claims.ListConflicts)
    check_claim = Method(claims.CheckClaim)
    list_related = Method(claims.ListRelated)
    flag_conflict = Method(claims.FlagConflict)
    affected = Method(claims.Affected)
    retract_claim = Method(claims.RetractClaim)
    resolve_conflict = Method(claims.ResolveConflict)
