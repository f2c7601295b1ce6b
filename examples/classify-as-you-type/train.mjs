// Trains on made-up rows of prompts and answers, and saves the model for the page beside this file.
import { writeFileSync } from 'node:fs';
import { train } from 'gymlet';

const REQUESTS = {
  lights: ['turn on the lamp', 'dim the lights', 'it is too dark', 'switch the light off'],
  heating: ['turn up the heating', 'it is too cold', 'make it warmer', 'switch the radiator off'],
  music: ['play a song', 'turn the music down', 'put on some jazz', 'skip this track'],
};
const PLACES = ['', ' in the kitchen', ' in the hall', ' upstairs', ' in here', ' in the bedroom'];

const rows = Object.entries(REQUESTS).flatMap(([answer, requests]) =>
  requests.flatMap((request) =>
    PLACES.flatMap((place) => ['', 'please '].map((start) => ({ prompt: start + request + place, answer }))),
  ),
);

const { stages, model } = await train({ rows });

writeFileSync(new URL('model.zip', import.meta.url), model);
console.log(JSON.stringify(stages));
