from typing import get_type_hints

from thoughtbox_protocol.operations import OPERATIONS
from thoughtbox_server.api.routes import ROUTES


def test_each_operation_has_a_route_whose_functions_take_its_arguments():
    assert ROUTES.keys() == OPERATIONS.keys()
    for name, route in ROUTES.items():
        functions = filter(None, (route.rule, route.query, route.handler))
        assert {get_type_hints(each)["args"] for each in functions} == {OPERATIONS[name].args}, name
