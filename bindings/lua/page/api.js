// Calls of the game's routes, and the shapes of their answers.

/**
 * @typedef {{ first?: number, last?: number, frames: number, bytes: number, budget: number,
 *   problem?: string }} History
 * @typedef {{ tick: number, entities: number, schedules: number, paused: boolean, steered: boolean,
 *   faults: string[], reloads: number, failed_reload?: string, history: History }} State
 * @typedef {{ name: string, kind: string }} Type
 * @typedef {{ path: (string | number)[], type: string, value?: string | number | boolean,
 *   names?: string[], inexact?: boolean }} Field
 * @typedef {{ id: number, name?: string, fields?: Field[] }} Brief
 */

const token = new URLSearchParams(location.search).get("token") ?? "";

/** Nothing answered. */
export class Silence extends Error {}

/** The game answered, and said no. */
export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/**
 * @param {string} route
 * @param {Record<string, string | number>} [query]
 * @param {object} [body]
 */
export async function request(route, query = {}, body) {
  const search = new URLSearchParams(Object.entries(query).map(([k, v]) => [k, String(v)]));
  const response = await fetch(`/api/${route}?${search}`, {
    method: body ? "POST" : "GET",
    headers: { Authorization: `Bearer ${token}` },
    body: body && JSON.stringify(body),
  }).catch(() => Promise.reject(new Silence()));
  if (!response.ok) throw new Refusal(response.status, (await response.json()).error);
  return response;
}

/**
 * @param {string} route
 * @param {Record<string, string | number>} [query]
 * @returns {Promise<any>}
 */
export async function get(route, query) {
  return (await request(route, query)).json();
}

/**
 * @param {string} route
 * @param {object} [body]
 * @returns {Promise<any>}
 */
export async function post(route, body = {}) {
  return (await request(route, {}, body)).json();
}

/**
 * An answer, or the game's reason for giving none.
 * @template T
 * @param {Promise<T>} answer
 * @returns {Promise<T | Refusal>}
 */
export async function orRefusal(answer) {
  try {
    return await answer;
  } catch (error) {
    if (error instanceof Refusal) return error;
    throw error;
  }
}
