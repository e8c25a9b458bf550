import pytest
from websockets.frames import Frame, Opcode

from thoughtbox_server.transports.direct import _framed


@pytest.mark.parametrize("size", [0, 125, 126, 65_535, 65_536])
@pytest.mark.parametrize("opcode", [Opcode.TEXT, Opcode.BINARY])
def test_a_frame_is_what_websockets_would_write(size, opcode):
    data = b"x" * size
    assert _framed(data, 0x80 | opcode) == Frame(opcode, data).serialize(mask=False)
