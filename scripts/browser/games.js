// Each scene's main job, played by clicks and checked in the model.
import assert from "node:assert/strict";
import { cellOf, distance, labelOf, offset } from "./visitor.js";

// The part of a desktop's page that no panel covers.
const [TOP_LEFT, BOTTOM_RIGHT] = [[330, 110], [740, 390]];
const isInView = ({ at: [x, y] }) => x > TOP_LEFT[0] && x < BOTTOM_RIGHT[0] && y > TOP_LEFT[1] && y < BOTTOM_RIGHT[1];
const nearestTo = (cell, all) => all.toSorted((a, b) => distance(a.cell, cell) - distance(b.cell, cell));
const withRole = (seen, role) => seen.agents.filter((agent) => agent.role === role);

// A cell in view, near `cell`, with nothing on it or beside it.
function freeCell(seen, cell) {
  const isFree = (middle) => {
    const around = seen.cells.filter((other) => distance(other.cell, middle.cell) <= 1);
    return around.length === 9 && around.every((other) => other.isOpen && !other.hasPlace);
  };
  return nearestTo(cell, seen.cells.filter(isInView)).find(isFree);
}

// Selects those in a box round the middle of the view, and sends them to one cell.
async function march(visitor) {
  await visitor.press("Select");
  await visitor.press("Pause");
  await visitor.drag([440, 170], [590, 290]);
  let seen = await visitor.look();
  const goal = freeCell(seen, offset(seen.focus, 8, 0));
  await visitor.click(goal.at, "right");
  seen = await visitor.until("the order", ({ agents }) => agents.some((agent) => agent.hasOrder));
  const squad = new Set(seen.agents.filter((agent) => agent.hasOrder).map(({ id }) => id));
  assert(squad.size > 2);
  await visitor.press("4×");
  const hasArrived = (agent) => squad.has(agent.id) && distance(agent.cell, goal.cell) <= 1 + Math.sqrt(squad.size);
  await visitor.until("the march", ({ agents }) => agents.filter(hasArrived).length > 0.8 * squad.size);
  return `${squad.size} have marched`;
}

// A walker is drawn between two cells, so a click on its cell may miss it.
export async function inspect(visitor, isSeen) {
  await visitor.press("Pause");
  for (const { at } of (await visitor.look()).agents.filter(isSeen).slice(0, 20)) {
    await visitor.click(offset(at, 0, -6));
    if ((await visitor.look()).isInspecting) return;
  }
  assert.fail("no click has found an agent");
}

async function wander(visitor) {
  await visitor.press("Wall");
  const seen = await visitor.look();
  const ends = [-6, 6].map((right) => freeCell(seen, offset(seen.focus, right, 7)));
  await visitor.drag(...ends.map(({ at }) => at));
  await visitor.until("the wall", (now) => ends.every(({ cell }) => !cellOf(now, cell).isOpen));
  return march(visitor);
}

async function village(visitor) {
  await visitor.press("Stall");
  const seen = await visitor.look();
  const plot = freeCell(seen, seen.focus);
  await visitor.click(plot.at);
  await visitor.until("the stall", (now) => cellOf(now, plot.cell).hasPlace);
  await visitor.press("Ring the bell");
  await visitor.until("the alarm", (now) => now.isAlarmed);
  await visitor.press("Select");
  await inspect(visitor, isInView);
  await visitor.find("Villager #");
  await visitor.until("a plan for the alarm", ({ labels }) => labels.some(({ text }) => /^live: (take cover|cower)/.test(text)));
  await visitor.shoot("inspector");
  await visitor.press("Debug UI");
  return "a stall stands, and the bell has changed a plan";
}

async function hills(visitor) {
  const { level } = await visitor.look();
  for (let floor = level; floor > 0; floor--) {
    await visitor.page.keyboard.press("PageDown");
    await visitor.until("a lower level", (now) => now.level < floor);
  }
  return march(visitor);
}

async function dungeon(visitor) {
  await visitor.press("Restart");
  await visitor.press("Pause");
  const seen = await visitor.look();
  const isAlone = ({ at }) => seen.agents.every((agent) => distance(agent.at, at) > 40);
  const goal = nearestTo(seen.focus, seen.cells.filter((cell) => cell.isOpen && isInView(cell) && isAlone(cell)))[0];
  await visitor.click(goal.at);
  await visitor.press("Resume");
  await visitor.until("the knight to arrive", (now) => distance(now.focus, goal.cell) <= 1);
  await visitor.press("Spell");
  await visitor.until("the spell", (now) => now.hasCast);
  await visitor.press("Portal");
  await visitor.until("the second hall", (now) => now.zone === 1);
  return "the knight is in the second hall";
}

// Walls need stone, so this is done only when rock has been mined, hauled and built with.
export async function colony(visitor) {
  await visitor.press("Take over");
  await visitor.find("Food first");
  await visitor.press("Wall");
  let seen = await visitor.look();
  const ends = [-2, 2].map((right) => cellOf(seen, offset(seen.focus, right, -5)));
  await visitor.drag(...ends.map(({ at }) => at));
  seen = await visitor.until("the plan", (now) => ends.every(({ cell }) => cellOf(now, cell).plan === "Wall"));
  await visitor.press("Mine");
  const isSeen = visitor.hasTouch ? ({ at: [x, y] }) => x > 10 && x < 380 && y > 200 && y < 520 : isInView;
  const isAtTheEdge = ({ cell }) => seen.cells.some((other) => other.isOpen && distance(other.cell, cell) === 1);
  const rocks = nearestTo(seen.focus, seen.cells.filter((cell) => cell.isRock && isSeen(cell))).filter(isAtTheEdge);
  for (const { at } of rocks.slice(0, 4)) await visitor.click(offset(at, 0, -3));
  await visitor.press("16×");
  await visitor.until("the wall", (now) => ends.every(({ cell }) => !cellOf(now, cell).isOpen));
  return "a wall is built";
}

async function siege(visitor) {
  await visitor.press("Take over");
  await visitor.press("Tower");
  let seen = await visitor.look();
  const towers = withRole(seen, "Tower").length;
  await visitor.click(cellOf(seen, offset(seen.focus, 10, 2)).at);
  await visitor.until("the tower", (now) => withRole(now, "Tower").length > towers);
  await visitor.press("Select");
  await visitor.drag(TOP_LEFT, BOTTOM_RIGHT);
  await visitor.press("Move");
  seen = await visitor.look();
  const post = freeCell(seen, offset(seen.focus, 0, 8));
  const guards = (now) => [...withRole(now, "Archer"), ...withRole(now, "Swordsman")].filter(({ cell }) => distance(cell, post.cell) <= 5);
  await visitor.click(post.at, "right");
  await visitor.press("16×");
  await visitor.until("the defenders to gather", (now) => guards(now).length > guards(seen).length + 10);
  const { hordeLeft } = await visitor.until("a fight", (now) => now.hordeLeft < seen.hordeLeft - 50);
  return `a tower stands, and ${seen.hordeLeft - hordeLeft} of the horde have fallen`;
}

// The server's answer moves the avatar, which the view follows.
export async function online(visitor) {
  const seen = await visitor.until("the avatar", (now) => now.focus && labelOf(now, "Health"));
  await visitor.press("Portal");
  const hall = (now) => labelOf(now, "In ")?.text;
  await visitor.until("another hall", (now) => hall(now) && hall(now) !== hall(seen));
}

export const GAMES = { siege, colony, wander, village, hills, dungeon };
