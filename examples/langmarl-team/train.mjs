// LangMARL's steps in a loop of one's own. Give it the address of an OpenAI-compatible server.
import { createTeam, serverChat } from 'gymlet';

const chat = serverChat({ url: process.argv[2] ?? 'http://localhost:8080/v1' });
const team = createTeam({ env: { name: 'maths', agents: 2 }, chat });
let { policies } = team;

for (let iteration = 0; iteration < 5; iteration++) {
  const episodes = await team.play(policies, 4);
  const credits = await team.credit(episodes);
  const gradients = await team.gradients(policies, credits);
  const rewritten = await team.rewrite(policies, gradients);

  const before = await team.score(policies, 8);
  const after = await team.score(rewritten, 8);
  if (after >= before) policies = rewritten;
}

console.log(JSON.stringify(policies));
