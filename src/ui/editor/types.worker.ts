import { expose } from 'comlink';
import { TypeChecker } from './type-checker.ts';

expose(new TypeChecker());
