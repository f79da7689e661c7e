// Prints the stock each time that EventSource says it has changed, until none is left.
const source = new EventSource(String(process.argv[2]));
let last = '';
source.onmessage = ({ data }) => {
  const stock = JSON.parse(data).voucher.remaining_stock;
  if (stock !== last) console.log('stock', (last = stock));
  if (stock === '0') process.exit();
};
setInterval(() => {}, 60_000); // Node would exit while EventSource waits to reconnect
