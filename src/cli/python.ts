import { fileURLToPath } from 'node:url';

/** From this program's built folder to the one that holds the Python package. */
const PYTHON_FOLDER = '../../python';

export const pythonFolder = (): string => fileURLToPath(new URL(PYTHON_FOLDER, import.meta.url));

export const pythonProgram = (): string => process.env.GYMLET_PYTHON || 'python3';

/** For the Python side to start this very program, where that path exists. */
export const ownCommand = (): string[] => [process.execPath, process.argv[1]];
