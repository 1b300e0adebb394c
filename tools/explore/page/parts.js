'use strict';
/* The parts that the page is built from. Names come from users, so they only ever become text. */

const COLOURS = ['#2a6fbb', '#e08a1e', '#2f9e69', '#9557b8', '#c94f7c', '#17a2b8', '#8a6d3b', '#5b6675'];

function fill(parent, node, text, attributes) {
    if (text !== undefined) {
        node.textContent = text;
    }
    for (const [name, value] of Object.entries(attributes || {})) {
        node.setAttribute(name, value);
    }
    return parent.appendChild(node);
}

function add(parent, tag, text, attributes) {
    return fill(parent, document.createElement(tag), text, attributes);
}

function draw(parent, tag, attributes, text) {
    return fill(parent, document.createElementNS('http://www.w3.org/2000/svg', tag), text, attributes);
}

function section(id, title, remark) {
    const node = add(document.querySelector('main'), 'section', undefined, {id});
    add(node, 'h2', title);
    if (remark) {
        add(node, 'p', remark);
    }
    return node;
}

function folded(parent, title) {
    const details = add(parent, 'details');
    add(details, 'summary', title);
    return details;
}

const exact = value => value.toLocaleString('en', {maximumFractionDigits: 2});
const short = value => value.toLocaleString('en', {notation: 'compact', maximumSignificantDigits: 3});

function table(parent, headings, rows) {
    const node = add(add(parent, 'div', undefined, {class: 'wide'}), 'table');
    const style = value => (typeof value === 'number' ? {class: 'number'} : {});
    const head = add(node, 'tr');
    headings.forEach((heading, i) => add(head, 'th', heading, style(rows.length ? rows[0][i] : '')));
    for (const row of rows) {
        const line = add(node, 'tr');
        row.forEach(value => add(line, 'td', typeof value === 'number' ? exact(value) : value, style(value)));
    }
}

function chart(parent, title, type, content, options) {
    add(parent, 'h3', title);
    const frame = add(parent, 'div', undefined, {class: 'chart'});
    if (options.indexAxis === 'y') {
        frame.style.height = `${60 + 22 * content.labels.length}px`;
    }
    const canvas = add(frame, 'canvas', undefined, {role: 'img', 'aria-label': title});
    return new Chart(canvas, {type, data: content, options: {animation: false, maintainAspectRatio: false, ...options}});
}

const titled = (text, more) => ({title: {display: true, text}, ...more});

function bars(parent, title, labels, values, along, across, indexAxis) {
    const [valueAxis, labelAxis] = indexAxis === 'y' ? ['x', 'y'] : ['y', 'x'];
    chart(parent, title, 'bar', {labels, datasets: [{data: values, backgroundColor: COLOURS[0]}]}, {
        indexAxis,
        plugins: {legend: {display: false}},
        scales: {[valueAxis]: titled(along), [labelAxis]: across ? titled(across) : {ticks: {autoSkip: false}}},
    });
}

function choice(parent, title, values, chosen, onChange) {
    const select = add(add(parent, 'label', title), 'select');
    values.forEach(value => add(select, 'option', value));
    select.selectedIndex = chosen;
    select.addEventListener('change', () => onChange(select.selectedIndex));
}

/* Places each node one column after the last that feeds it, level with their middle. */
function layOut(links) {
    const places = new Map();
    const lastRows = [];
    const place = name => {
        if (!places.has(name)) {
            const feeders = links.filter(link => link.to === name).map(link => place(link.from));
            const column = Math.max(-1, ...feeders.map(feeder => feeder.column)) + 1;
            const middle = feeders.reduce((sum, feeder) => sum + feeder.row / feeders.length, 0);
            lastRows[column] = Math.max(middle, (lastRows[column] ?? -1) + 1);
            places.set(name, {column, row: lastRows[column]});
        }
        return places.get(name);
    };
    links.forEach(link => place(link.to));
    return places;
}
