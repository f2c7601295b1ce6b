import { z } from 'zod';
import { sum } from '../../core/arrays.ts';
import type { Records } from './records.ts';
import { COMMON_TOOLS, refuse, text, toolsOn, type Tools } from './tools.ts';

export const CABINS = ['basic_economy', 'economy', 'business'] as const;

const number = z.number();
const byCabin = z.record(text, number).optional();
const leg = z.looseObject({ flight_number: text, date: text });
const passengers = z.array(z.looseObject({ first_name: text, last_name: text, dob: text }));
const payments = z.array(z.looseObject({ payment_id: text, amount: number }));

/** What the tools rely on. A record may hold more. */
export const AIRLINE_TABLES = {
  users: z.looseObject({
    payment_methods: z.record(text, z.looseObject({ source: text, amount: number.optional() })),
    reservations: z.array(text),
  }),
  reservations: z.looseObject({
    reservation_id: text,
    user_id: text,
    destination: text,
    cabin: text,
    flights: z.array(leg.extend({ origin: text, destination: text, price: number })),
    passengers,
    payment_history: payments,
    total_baggages: number,
    nonfree_baggages: number,
    insurance: text,
  }),
  flights: z.looseObject({
    origin: text,
    destination: text,
    scheduled_departure_time_est: text,
    scheduled_arrival_time_est: text,
    dates: z.record(text, z.looseObject({ status: text, available_seats: byCabin, prices: byCabin })),
  }),
};
export type Airline = { [Table in keyof typeof AIRLINE_TABLES]: z.infer<(typeof AIRLINE_TABLES)[Table]> };
type Database = Records<Airline>;
type Reservation = Readonly<Airline['reservations']>;
type Leg = Reservation['flights'][number];

export const AIRPORTS = {
  SFO: 'San Francisco',
  JFK: 'New York',
  LAX: 'Los Angeles',
  ORD: 'Chicago',
  DFW: 'Dallas',
  DEN: 'Denver',
  SEA: 'Seattle',
  ATL: 'Atlanta',
  MIA: 'Miami',
  BOS: 'Boston',
  PHX: 'Phoenix',
  IAH: 'Houston',
  LAS: 'Las Vegas',
  MCO: 'Orlando',
  EWR: 'Newark',
  CLT: 'Charlotte',
  MSP: 'Minneapolis',
  DTW: 'Detroit',
  PHL: 'Philadelphia',
  LGA: 'LaGuardia',
};

const NOW = '2024-05-15T15:00:00';
const INSURANCE_PRICE = 30;
const BAG_PRICE = 50;
const NEW_RESERVATIONS = ['HATHAT', 'HATHAU', 'HATHAV'];
const NEW_CERTIFICATES = [3221322, 3221323, 3221324].map((serial) => `certificate_${serial}`);

const tool = toolsOn<Database>();
const ROUTE = { origin: text, destination: text, date: text };

const reservationOf = (database: Database, id: string): Reservation =>
  database.get('reservations', id) ?? refuse('reservation not found');
const fareOf = (legs: readonly Leg[]): number => sum(legs.map(({ price }) => price));

function priced(database: Database, given: z.infer<typeof leg>, cabin: string, seats: number): Leg {
  const { flight_number: id, date } = given;
  const { origin, destination, dates } = database.get('flights', id) ?? refuse(`flight ${id} not found`);
  if (!Object.hasOwn(dates, date)) refuse(`flight ${id} not found on date ${date}`);
  const { status, available_seats, prices } = dates[date];
  if (status !== 'available') refuse(`flight ${id} not available on date ${date}`);
  if (!prices || !Object.hasOwn(prices, cabin)) refuse(`'${cabin}'`);
  if ((available_seats?.[cabin] ?? 0) < seats) refuse(`not enough seats on flight ${id}`);
  return { ...given, price: prices[cabin], origin, destination };
}

/** Returns the reservation, to be changed further. */
function charge(
  database: Database,
  id: string,
  { user_id }: Reservation,
  payment_id: string,
  amount: number,
): Airline['reservations'] {
  const methods = database.get('users', user_id)?.payment_methods ?? {};
  if (!Object.hasOwn(methods, payment_id)) refuse('payment method not found');
  const { source, amount: balance = 0 } = methods[payment_id];
  if (source === 'certificate') refuse('certificate cannot be used to update reservation');
  if (source === 'gift_card') {
    if (balance < amount) refuse('gift card balance is not enough');
    database.edit('users', user_id).payment_methods[payment_id].amount = balance - amount;
  }
  const reservation = database.edit('reservations', id);
  if (amount !== 0) reservation.payment_history.push({ payment_id, amount });
  return reservation;
}

/** None if it cannot be booked on that day. */
function offerOn({ dates, ...flight }: Airline['flights'], date: string): object[] {
  return dates[date]?.status === 'available' ? [{ ...flight, ...dates[date] }] : [];
}

function flightsFrom(database: Database, from: string): Airline['flights'][] {
  return database.all('flights').flatMap(([, flight]) => (flight.origin === from ? flight : []));
}

export const AIRLINE_TOOLS: Tools = {
  get_user_details: tool(
    'Shows a customer’s payment methods and reservations.',
    { user_id: text },
    (database, { user_id }) => database.get('users', user_id) ?? refuse('user not found'),
  ),
  get_reservation_details: tool(
    'Shows a reservation.',
    { reservation_id: text },
    // So τ-bench says.
    (database, { reservation_id }) => database.get('reservations', reservation_id) ?? refuse('user not found'),
  ),
  list_all_airports: tool('Lists the airports’ codes and cities.', {}, () => AIRPORTS),
  search_direct_flight: tool(
    'Finds flights between two airport codes, on a date such as 2024-05-20.',
    ROUTE,
    (database, route) =>
      flightsFrom(database, route.origin).flatMap((flight) =>
        flight.destination === route.destination ? offerOn(flight, route.date) : [],
      ),
  ),
  search_onestop_flight: tool(
    'Finds pairs of flights with one stop.',
    ROUTE,
    (database, { origin, destination, date }) =>
      flightsFrom(database, origin).flatMap((first) => {
        const arrival = first.scheduled_arrival_time_est;
        const onward = arrival.includes('+1') ? `2024-05-${Number(date.slice(-2)) + 1}` : date;
        return flightsFrom(database, first.destination)
          .filter((second) => second.destination === destination && arrival <= second.scheduled_departure_time_est)
          .map((second) => [
            ...offerOn(first, date).map((offer) => ({ ...offer, date })),
            ...offerOn(second, onward).map((offer) => ({ ...offer, date: onward })),
          ])
          .filter(({ length }) => length === 2);
      }),
  ),
  book_reservation: tool(
    `Books a trip. flight_type is one_way or round_trip, cabin is one of ${CABINS.join(', ')}, and insurance is yes or no.`,
    {
      user_id: text,
      origin: text,
      destination: text,
      flight_type: text,
      cabin: text,
      flights: z.array(leg),
      passengers,
      payment_methods: payments,
      total_baggages: number,
      nonfree_baggages: number,
      insurance: text,
    },
    (database, given) => {
      const {
        user_id,
        origin,
        destination,
        flight_type,
        cabin,
        passengers,
        total_baggages,
        nonfree_baggages,
        insurance,
      } = given;
      const methods = (database.get('users', user_id) ?? refuse('user not found')).payment_methods;
      const flights = given.flights.map((some) => priced(database, some, cabin, passengers.length));
      const total =
        (fareOf(flights) + (insurance === 'yes' ? INSURANCE_PRICE : 0)) * passengers.length +
        BAG_PRICE * nonfree_baggages;
      for (const { payment_id, amount } of given.payment_methods) {
        if (!Object.hasOwn(methods, payment_id)) refuse(`payment method ${payment_id} not found`);
        if ((methods[payment_id].amount ?? Infinity) < amount) {
          refuse(`not enough balance in payment method ${payment_id}`);
        }
      }
      const paid = sum(given.payment_methods.map(({ amount }) => amount));
      if (paid !== total) refuse(`payment amount does not add up, total price is ${total}, but paid ${paid}`);

      const user = database.edit('users', user_id);
      for (const { payment_id, amount } of given.payment_methods) {
        if (methods[payment_id].source === 'gift_card') user.payment_methods[payment_id].amount! -= amount;
        if (methods[payment_id].source === 'certificate') delete user.payment_methods[payment_id];
      }
      const reservation_id =
        NEW_RESERVATIONS.find((id) => !database.get('reservations', id)) ?? NEW_RESERVATIONS.at(-1)!;
      user.reservations.push(reservation_id);
      return database.set('reservations', reservation_id, {
        reservation_id,
        user_id,
        origin,
        destination,
        flight_type,
        cabin,
        flights,
        passengers,
        payment_history: given.payment_methods,
        created_at: NOW,
        total_baggages,
        nonfree_baggages,
        insurance,
      });
    },
  ),
  cancel_reservation: tool(
    'Cancels and refunds a reservation. It checks no rule.',
    { reservation_id: text },
    (database, { reservation_id }) => {
      const refunds = reservationOf(database, reservation_id).payment_history.map(({ payment_id, amount }) => ({
        payment_id,
        amount: -amount,
      }));
      const reservation = Object.assign(database.edit('reservations', reservation_id), { status: 'cancelled' });
      reservation.payment_history.push(...refunds);
      return reservation;
    },
  ),
  update_reservation_flights: tool(
    'Replaces all the flights of a reservation, or its cabin, and settles the difference.',
    { reservation_id: text, cabin: text, flights: z.array(leg), payment_id: text },
    (database, { reservation_id, cabin, flights: asked, payment_id }) => {
      const old = reservationOf(database, reservation_id);
      const flights = asked.map((given) => {
        const kept = old.flights.find(
          ({ flight_number, date }) => flight_number === given.flight_number && date === given.date,
        );
        if (!kept || cabin !== old.cabin) return priced(database, given, cabin, old.passengers.length);
        return { ...given, price: kept.price, origin: kept.origin, destination: kept.destination };
      });
      const difference = (fareOf(flights) - fareOf(old.flights)) * old.passengers.length;
      // As in τ-bench, the stored cabin stays.
      return Object.assign(charge(database, reservation_id, old, payment_id, difference), { flights });
    },
  ),
  update_reservation_baggages: tool(
    'Sets the number of bags, and how many of them are paid for.',
    { reservation_id: text, total_baggages: number, nonfree_baggages: number, payment_id: text },
    (database, { reservation_id, total_baggages, nonfree_baggages, payment_id }) => {
      const old = reservationOf(database, reservation_id);
      const price = BAG_PRICE * Math.max(0, nonfree_baggages - old.nonfree_baggages);
      return Object.assign(charge(database, reservation_id, old, payment_id, price), {
        total_baggages,
        nonfree_baggages,
      });
    },
  ),
  update_reservation_passengers: tool(
    'Replaces the passengers with as many others.',
    { reservation_id: text, passengers },
    (database, given) => {
      const { length } = reservationOf(database, given.reservation_id).passengers;
      if (given.passengers.length !== length) refuse('number of passengers does not match');
      return Object.assign(database.edit('reservations', given.reservation_id), { passengers: given.passengers });
    },
  ),
  send_certificate: tool(
    'Gives a customer a travel certificate.',
    { user_id: text, amount: number },
    (database, { user_id, amount }) => {
      const { payment_methods } = database.get('users', user_id) ?? refuse('user not found');
      const id =
        NEW_CERTIFICATES.find((free) => !(free in payment_methods)) ?? refuse('no more certificates can be sent');
      database.edit('users', user_id).payment_methods[id] = { source: 'certificate', amount, id };
      return `Certificate ${id} added to user ${user_id} with amount ${amount}.`;
    },
  ),
  ...COMMON_TOOLS,
};
