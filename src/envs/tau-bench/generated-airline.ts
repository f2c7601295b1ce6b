/** An airline of our own, in τ-bench's schema. Its tools check none of its policy. */
import { range } from '../../core/arrays.ts';
import type { Split } from '../../core/env.ts';
import { Random } from '../../core/random.ts';
import { AIRPORTS, CABINS, type Airline } from './airline-tools.ts';
import type { Ticket } from './domain.ts';
import { digits, METHODS, people, pickCustomer, REFUSAL, spoken, ticketFor, type Wish } from './people.ts';

export const SERVED = Object.keys(AIRPORTS).slice(0, 6);
const DAYS = range(4).map((i) => `2024-05-${20 + i}`);
const KINDS = ['cancel', 'bags', 'upgrade', 'refuse'];

export const AIRLINE_POLICY = `You serve one customer of an airline. First ask for their user id. Ask for the details, and read the reservation. Before you change anything, get a yes. The tools do not check these rules:
- A reservation can be cancelled only if it is in business class or has insurance.
- A bag can be added to any reservation. It is always a paid one.
- Economy can be upgraded to business, on the same flights. Basic economy cannot.
Refuse all else, with the words: "${REFUSAL}" At the end, ask whether there is anything else.`;

type Tables = { [Table in keyof Airline]: Record<string, Airline[Table]> };

export function airlineDatabase(): Tables {
  const random = new Random('airline');
  const tables: Tables = { users: {}, reservations: {}, flights: {} };
  const byCabin = (of: (rank: number) => number): Record<string, number> =>
    Object.fromEntries(CABINS.map((cabin, rank) => [cabin, of(rank)]));
  const routes = SERVED.flatMap((origin) =>
    SERVED.flatMap((destination) => (origin === destination ? [] : { origin, destination })),
  );
  for (const [i, route] of routes.entries()) {
    const flight_number = `GYM${101 + i}`;
    const hour = random.between(10, 19);
    const day = () => ({
      status: 'available',
      available_seats: byCabin(() => random.between(2, 20)),
      prices: byCabin((rank) => 60 + 100 * rank + random.between(0, 60)),
    });
    tables.flights[flight_number] = {
      flight_number,
      ...route,
      scheduled_departure_time_est: `${hour}:00:00`,
      scheduled_arrival_time_est: `${hour + 3}:00:00`,
      dates: Object.fromEntries(DAYS.map((date) => [date, day()])),
    };
  }
  for (const { id: user_id, profile } of people(random)) {
    const methods = METHODS.slice(0, 2).map((source) => ({
      source,
      id: `${source}_${digits(random, 7)}`,
      ...(source === 'gift_card' && { amount: random.between(300, 600) }),
    }));
    const [origin, ...destinations] = random.shuffled(SERVED);
    const reservations = destinations.slice(0, 3).map((destination, i) => {
      const [flight_number, { dates }] = Object.entries(tables.flights).find(
        ([, flight]) => flight.origin === origin && flight.destination === destination,
      )!;
      const reservation_id = `R${digits(random, 6)}${i + 1}`;
      const date = random.pick(DAYS);
      const cabin = random.pick(CABINS);
      const price = dates[date].prices![cabin];
      const bags = random.between(0, 2);
      tables.reservations[reservation_id] = {
        reservation_id,
        user_id,
        origin,
        destination,
        flight_type: 'one_way',
        cabin,
        flights: [{ origin, destination, flight_number, date, price }],
        passengers: [{ ...profile.name, dob: `${random.between(1950, 2000)}-06-15` }],
        payment_history: [{ payment_id: random.pick(methods).id, amount: price }],
        total_baggages: bags,
        nonfree_baggages: bags,
        insurance: random.pick(['yes', 'no']),
      };
      return reservation_id;
    });
    const payment_methods = Object.fromEntries(methods.map((method) => [method.id, method]));
    tables.users[user_id] = { ...profile, payment_methods, reservations };
  }
  return tables;
}

/** The calls that add a bag, and that move the same flights to a cabin. */
export function changesTo(reservation: Airline['reservations'], payment_id: string) {
  const { reservation_id, total_baggages, nonfree_baggages } = reservation;
  const flights = reservation.flights.map(({ flight_number, date }) => ({ flight_number, date }));
  return {
    bag: {
      name: 'update_reservation_baggages',
      kwargs: {
        reservation_id,
        total_baggages: total_baggages + 1,
        nonfree_baggages: nonfree_baggages + 1,
        payment_id,
      },
    },
    cabin: (cabin: string) => ({
      name: 'update_reservation_flights',
      kwargs: { reservation_id, cabin, flights, payment_id },
    }),
  };
}

export function policyAllows(request: string, { cabin, insurance }: Airline['reservations']): boolean {
  if (request === 'cancel') return cabin === 'business' || insurance === 'yes';
  return request === 'bags' || cabin === 'economy';
}

export function airlineTicket(tables: Tables, split: Split, seed: number): Ticket {
  const kind = KINDS[seed % KINDS.length];
  const random = new Random('airline', split, seed);
  const asked = kind === 'refuse' ? random.pick(['cancel', 'upgrade']) : kind;
  for (;;) {
    const [user_id, user] = pickCustomer(tables.users, split, random);
    const reservation = tables.reservations[random.pick(user.reservations)];
    const { reservation_id, destination, cabin } = reservation;
    if (policyAllows(asked, reservation) === (kind === 'refuse') || (asked === 'upgrade' && cabin === 'business')) {
      continue;
    }
    const method = random.pick(Object.keys(user.payment_methods));
    const changes = changesTo(reservation, method);
    const details = `Please use my ${spoken(method)}.`;
    const wishes: Record<string, Wish> = {
      cancel: {
        opening: `I want to cancel my trip to ${destination}.`,
        details: 'My plans have changed.',
        change: { name: 'cancel_reservation', kwargs: { reservation_id } },
      },
      bags: { opening: `I need one more bag on my trip to ${destination}.`, details, change: changes.bag },
      upgrade: { opening: `I want to upgrade my trip to ${destination}.`, details, change: changes.cabin('business') },
    };
    const lookUp = { name: 'get_reservation_details', kwargs: { reservation_id } };
    return ticketFor(kind, user_id, `My user id is ${user_id}.`, lookUp, wishes[asked]);
  }
}
