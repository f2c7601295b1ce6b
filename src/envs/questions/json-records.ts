export { readJsonRecords } from '../tables/json.ts';
