import '@fontsource-variable/inter/wght.css';
import { mount } from 'svelte';
import { passOnStorageRequests } from '../workers/keep-storage.ts';
import App from './App.svelte';
import { offline } from './state/offline.svelte.ts';
import './styles.css';

passOnStorageRequests();
mount(App, { target: document.body });
void offline.start();
