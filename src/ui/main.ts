import '@fontsource-variable/inter/wght.css';
import { mount } from 'svelte';
import App from './App.svelte';
import { offline } from './state/offline.svelte.ts';
import './styles.css';

mount(App, { target: document.body });
void offline.start();
