/** Node 20 has no WebSocket of its own, and that of later releases can bound neither a frame nor a closing handshake. */
import { WebSocket as NodeWebSocket } from 'ws';
import { CLOSING_MILLISECONDS, MAX_FRAME_BYTES, transport } from '../training/rollout/openenv/socket.ts';

const LIMITS = { maxPayload: MAX_FRAME_BYTES, closeTimeout: CLOSING_MILLISECONDS };

transport.open = (address) => new NodeWebSocket(address, LIMITS) as unknown as WebSocket;
